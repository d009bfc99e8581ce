/* sudo.h: --sudo. A capability can only be inherited, so warptop starts itself again:
 *
 *     warptop ARGS                          waits, passes signals on, and exits as the last does
 *       sudo setpriv --reuid ... warptop    the same user, with the capability; takes the handoff
 *         warptop ARGS, by exec             its loader sees the user's LD_* variables
 */
#pragma once

#include <stdbool.h>

/* Call it first, with main's arguments, from which it takes its own word. The second process above
 * never returns from it. */
void sudo_resume(int *argc, char ***argv);

/* True if the command has run under sudo, or cannot: then exit with *status. False if this process
 * is to run it. */
bool sudo_delegate(int *status);

/* The same, for the capability that attaching to a process can need. */
bool sudo_delegate_ptrace(int *status);
