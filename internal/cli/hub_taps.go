package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
)

func (a *app) tapCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the taps", Args: cobra.NoArgs,
		Example: "  herma skills tap list",
		RunE:    func(*cobra.Command, []string) error { return a.showTaps() },
	}
	const short = "Make searches cover a collection"
	var defaults bool
	add := &cobra.Command{
		Use: "add SOURCE", Short: short, Long: short + "." + sourceHelp, Args: cobra.MaximumNArgs(1),
		Example: "  herma skills tap add anthropics/skills",
		RunE: fetching(func(ctx context.Context, args []string) error {
			if defaults == (len(args) == 1) {
				return usageError("give either a source or --defaults")
			}
			if defaults {
				if err := a.client.AddDefaultTaps(ctx); err != nil {
					return err
				}
				return a.showTaps()
			}
			tap, err := a.client.AddTap(ctx, args[0])
			if err != nil {
				return err
			}
			return a.show(tap, func() { a.say("Searches now cover %s.", tap.Source) })
		}),
	}
	add.Flags().BoolVar(&defaults, "defaults", false, "put back the default taps")
	remove := &cobra.Command{
		Use: "remove SOURCE", Short: "Stop searching a collection; skills from it stay", Args: cobra.ExactArgs(1),
		Example: "  herma skills tap remove anthropics/skills",
		RunE: func(cmd *cobra.Command, args []string) error {
			removed, err := a.client.RemoveTap(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.show(removed, func() {
				for _, tap := range removed {
					a.say("Searches no longer cover %s.", tap.Source)
				}
			})
		},
	}
	return family("tap", "Choose the collections of skills that searches cover", list, add, remove)
}

func (a *app) showTaps() error {
	taps, err := a.client.Taps()
	if err != nil {
		return err
	}
	const hint = "No taps. Add one with `herma skills tap add SOURCE`, or the well-known ones with --defaults."
	return showTable(&a.console, taps, hint, "SOURCE\tDEFAULT\tSKILLS", func(tap api.Tap) []any {
		row := []any{tap.Source, "no", "not read yet"}
		if tap.Default {
			row[1] = "yes"
		}
		if tap.Skills != nil {
			row[2] = *tap.Skills
		}
		return row
	})
}
