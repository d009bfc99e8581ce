/* notices.h: what the user must know to read the screen: why it is empty, or what is missing. */
#pragma once

#include "tui/views/state/screen.h"
#include "tui/widgets/text_area.h"

/* Problems with the collection, each with its remedy. Usually there are none. Then the findings on
 * the whole program; if lines are scarce, only the first. */
void notices_draw(const struct screen *screen, struct text_area *pane, bool lines_are_scarce);

/* Why the table has no rows. */
void notices_draw_empty(const struct screen *screen, struct text_area *pane);
