/* quiet.h: a collector that `warptop attach` has loaded works only while a viewer has its recording
 * open. Otherwise it is quiet: no sampler, no hold and no writing, and no trace once that can be
 * stopped safely. The callbacks stay, to
 * follow contexts, modules and captures, since unsubscribing wins no speed. For the worker. */
#pragma once

#include "collectors/inject/collector.h"

/* On each tick: goes quiet if the last viewer has left, and starts afresh if one has come. */
void quiet_follow_viewers(struct collector *collector);
