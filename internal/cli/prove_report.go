package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/text"
)

// sayProof prints a report: the verdict first, then what it rests on, and last what is no evidence.
func (a *app) sayProof(report api.Proof) {
	main, other := report.Comparison, report.Previous
	if other != nil && len(main.Cases) == 0 {
		main = *other
	}
	if len(main.Cases) == 0 {
		a.say("%s: unproven\nNo case has been scored for revision %.7s with %s.", report.Skill, report.Revision, report.Model)
	} else {
		a.say("%s: %s\nRevision %.7s against %s, with %s: %s.\n\n", report.Skill, main.Verdict, report.Revision, proof.Rival(main.Against), report.Model, proof.Score(main))
		names := armNames(main)
		a.columns([]string{"", "PASSED", "95% INTERVAL", "TOKENS", "STEPS"}, armRow(names[0], main.With), armRow(names[1], main.Without))
		a.say("\n%s", proof.Meaning(main))
	}
	if other != nil && other.Against != main.Against && len(other.Cases) > 0 {
		a.say("Against %s: %s (%s).", proof.Rival(other.Against), other.Verdict, proof.Score(*other))
	}
	if labelled := len(slices.DeleteFunc(slices.Clone(main.Cases), func(c api.ScoredCase) bool { return !c.ModelLabelled })); labelled > 0 {
		a.say("A model wrote %d of the %s.", labelled, text.Count(len(main.Cases), "case"))
	}
	if found := report.Found; found.Of > 0 {
		a.say("Trials are handed the skill. Unaided, the agent opened it first in %d of %s.", found.Count, text.Count(found.Of, "case"))
	}
	if mined := report.Regressions; mined.Of > 0 {
		a.say("Of the real turns that taught it, it passes %d of %d.", mined.Count, mined.Of)
	}
	if o := report.Observed; o.Turns > 0 {
		a.say("Observed in use, which is no evidence: %s, %d unfinished, %d corrected, %s, %.1f steps a turn.",
			text.Count(o.Turns, "turn"), o.Unfinished, o.Corrected, text.Count(o.ToolErrors, "tool error"), o.Steps)
	}
	if report.Action != "" {
		a.say("\n%s", report.Action)
	}
}

func armNames(c api.Comparison) [2]string {
	if c.Against == "" {
		return [2]string{"with", "without"}
	}
	return [2]string{"new", "old"}
}

func armRow(name string, arm api.Arm) []string {
	return []string{
		name, fmt.Sprintf("%.0f%% (%d/%d)", 100*arm.PassRate, arm.Passes, arm.Trials), fmt.Sprintf("%.0f-%.0f%%", 100*arm.Low, 100*arm.High),
		text.Abridged(arm.Tokens), fmt.Sprintf("%.1f", arm.Steps),
	}
}

func (a *app) sayCases(c api.Comparison) {
	if len(c.Cases) == 0 {
		return
	}
	names := armNames(c)
	rows := [][]string{{"CASE", "SIGN", strings.ToUpper(names[0]), strings.ToUpper(names[1])}}
	for _, scored := range c.Cases {
		label, sign := scored.Label, scored.Sign
		for i, with := range scored.With {
			rows, label, sign = append(rows, []string{label, sign, trialCell(with), trialCell(scored.Without[i])}), "", ""
		}
	}
	a.say("\nAgainst %s. `herma sessions show ID` prints a trial.", proof.Rival(c.Against))
	a.columns(rows...)
}

func trialCell(trial api.Trial) string {
	return map[bool]string{true: "pass ", false: "fail "}[trial.Passed] + trial.SessionID
}

func (c *console) columns(rows ...[]string) {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	c.write(out.String())
}
