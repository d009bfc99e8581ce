/* advice.h: verdicts, findings and exact figures on the screen. */
#pragma once

#include "tui/views/parts/cells.h"
#include "tui/views/state/screen.h"
#include "tui/widgets/text_area.h"

/* The BOUND BY column. It sorts by the time that a mend should save. */
cell_value advice_cell_stake;
cell_draw advice_cell_draw;

/* Of its own, or in a row that is folded under it. A form that was dropped has none. */
bool advice_has_problem(const struct row *row);

/* On a fixed text area, the row's first finding in at most four lines, or nothing. Otherwise its
 * verdict and all of its findings. */
void advice_panel(struct text_area *pane, const struct row *row);

/* What only exact capture gives, or how to get it. */
void advice_exact_panel(struct text_area *pane, const struct row *row);
