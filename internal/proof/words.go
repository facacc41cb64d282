package proof

import (
	"fmt"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

// Score is a comparison's tally in words.
func Score(c api.Comparison) string {
	return fmt.Sprintf("%s, %s, %s", text.Counted(c.Wins, "win", "wins"), text.Counted(c.Losses, "loss", "losses"), text.Counted(c.Ties, "tie", "ties"))
}

// Rival names what a revision is compared with.
func Rival(against string) string {
	if against == "" {
		return "no skill"
	}
	return fmt.Sprintf("revision %.7s", against)
}

// Summary is a comparison in one line.
func Summary(c api.Comparison) string {
	return fmt.Sprintf("%s (%s against %s)", c.Verdict, Score(c), Rival(c.Against))
}

// Meaning says what a comparison's verdict does and does not show.
func Meaning(c api.Comparison) string {
	switch c.Verdict {
	case api.Helps:
		return "If it made no difference, a lead like this would come at most 1 time in 20."
	case api.Hurts:
		return "If it made no difference, it would fall this far behind at most 1 time in 20."
	case api.Cheaper:
		return fmt.Sprintf("It passes the same cases for less: it used fewer tokens in %d, and more in %d.", c.Cheaper, c.Dearer)
	}
	says := fmt.Sprintf("Unproven is no mark against it. \"Helps\" would take %s in a row", text.Count(c.WinsNeeded, "more win"))
	switch {
	case c.CasesNeeded > 0:
		return fmt.Sprintf("%s, or about %s at this rate.", says, text.Count(c.CasesNeeded, "more case"))
	case c.With.Passes+c.Without.Passes == 0:
		return says + ".\nNo trial passed in either arm, so read a transcript: the cases may be too hard, or their checks wrong."
	case c.Without.PassRate > 0.9:
		return says + ".\nThese cases are passed either way, so it takes at least that many harder ones."
	}
	return says + ".\nAt the rate so far, no number of cases would give that."
}
