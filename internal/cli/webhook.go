package cli

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/starter"
)

func (a *app) webhookCommand() *cobra.Command {
	f := routineFamily{app: a, command: "webhook", sample: "ci", routines: func() starter.Routines { return a.client.Webhooks() }}
	members := []*cobra.Command{a.webhookListCommand(), a.webhookAddCommand(), webhookTestCommand(f), webhookEditCommand(f)}
	return family("webhook", "Run tasks when another service calls", slices.Concat(members, f.shared())...)
}

func (a *app) webhookListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the webhooks, with their last run", Args: cobra.NoArgs, Example: "  herma webhook list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			routes, err := a.client.Webhooks().List(cmd.Context())
			if err != nil {
				return err
			}
			return showTable(&a.console, routes, "There are no webhooks: `herma webhook add` makes one.", "NAME\tURL\tSTATE\tEVENTS\tLAST RUN\tDELIVER", func(r api.Routine) []any {
				return []any{r.Name, r.URL, r.State, cmp.Or(strings.Join(r.Events, ","), "all"), lastRun(r), r.Deliver}
			})
		},
	}
}

// newRouteFlags also returns where --secret is read into.
func newRouteFlags(command *cobra.Command) (*routineFlags, *string) {
	type spec = api.RoutineSpec
	secret := command.Flags().String("secret", "", "the `SECRET` that the sender signs with, which is kept in .env; - reads standard input")
	f := newRoutineFlags(command).withPrompt("the task, as a `TEMPLATE` in which {a.b} is a field of the payload, and {__raw__} all of it")
	bind(f, f.set.StringVar, "secret-env", "take the secret from the variable `NAME` in .env", func(s *spec) *string { return &s.SecretEnv })
	bind(f, f.set.StringSliceVar, "events", "run only for these `EVENTS`, such as push or issues.opened", func(s *spec) *[]string { return &s.Events })
	bind(f, f.set.StringArrayVar, "filter", "run only if `FIELD=VALUE`, or FIELD!=VALUE, holds of the payload (repeatable)", func(s *spec) *[]string { return &s.Filters })
	bind(f, f.set.IntVar, "rate", "accept `N` deliveries a minute (default 30)", func(s *spec) *int { return &s.RatePerMinute })
	bind(f, f.set.IntVar, "max-body", "refuse a body of more `BYTES` (default 1048576)", func(s *spec) *int { return &s.MaxBodyBytes })
	bind(f, f.set.IntVar, "parallel", "do `N` runs at once, and queue the rest (default 4)", func(s *spec) *int { return &s.Parallel })
	command.MarkFlagsMutuallyExclusive("secret", "secret-env")
	return f, secret
}

// readSecret returns what --secret gives, or nothing if the flag is left out.
func (a *app) readSecret(cmd *cobra.Command, given string) (string, error) {
	secret, err := a.readPrompt([]string{given})
	if secret = strings.TrimSpace(secret); err == nil && cmd.Flags().Changed("secret") && secret == "" {
		err = usageError("--secret is empty")
	}
	return secret, err
}

func (a *app) webhookAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add NAME", Aliases: []string{"subscribe"}, Short: "Serve POST /webhooks/NAME", Args: cobra.ExactArgs(1),
		Long:    "Serve POST /webhooks/NAME, and run a task for each signed delivery. Without a secret, one is made and shown.",
		Example: `  herma webhook add ci --secret "$SECRET" --events workflow_run --prompt "Why did {workflow_run.name} fail?" -C ~/site --deliver telegram`,
	}
	flags, given := newRouteFlags(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		secret, err := a.readSecret(cmd, *given)
		if err = cmp.Or(err, flags.resolve(a)); err != nil {
			return err
		}
		spec := api.RoutineSpec{Name: args[0]}
		flags.apply(&spec)
		made := secret == "" && spec.SecretEnv == ""
		if made {
			secret = rand.Text()
		}
		added, err := a.client.Webhooks().WithSecret(secret).Add(cmd.Context(), spec)
		if made && err == nil {
			defer a.warn("Give the sender this secret: %s", secret)
		}
		return a.showRoutine(added, err)
	}
	return command
}

func webhookEditCommand(f routineFamily) *cobra.Command {
	var flags *routineFlags
	var given *string
	command := f.onOne("edit", "Change what the flags name; an empty value clears it", func(cmd *cobra.Command, name string) error {
		secret, err := f.readSecret(cmd, *given)
		if err = cmp.Or(err, flags.resolve(f.app)); err != nil {
			return err
		}
		return f.showRoutine(f.routines().WithSecret(secret).Edit(cmd.Context(), name, flags.apply))
	})
	command.Example += " --learn"
	flags, given = newRouteFlags(command)
	return command
}

func webhookTestCommand(f routineFamily) *cobra.Command {
	var event, payload string
	command := f.onOne("test", "Send it a signed delivery, and print the result of the run", func(cmd *cobra.Command, name string) error {
		route, err := f.routines().Get(cmd.Context(), name)
		if err != nil {
			return err
		}
		body, err := f.readPrompt([]string{payload})
		if err != nil {
			return err
		}
		if event == "" && len(route.Events) > 0 {
			event = route.Events[0]
		}
		receipt, err := f.deliver(cmd, route, event, []byte(body))
		if err != nil {
			return err
		}
		if receipt.RunID == "" {
			return fmt.Errorf("the delivery was %s: %s", receipt.Status, receipt.Reason)
		}
		return f.awaitRun(cmd, receipt.RunID)
	})
	command.Example += ` --payload '{"ref": "main"}'`
	command.Flags().StringVar(&payload, "payload", "{}", "send this `JSON`; - reads standard input")
	command.Flags().StringVar(&event, "event", "", "call it an event `NAME` (default the first that the webhook takes)")
	return command
}

// deliver posts to a webhook as GitHub would.
func (a *app) deliver(cmd *cobra.Command, route api.Routine, event string, body []byte) (receipt routine.Receipt, err error) {
	cfg, err := config.Load(a.home)
	if err != nil {
		return receipt, err
	}
	request, err := http.NewRequestWithContext(cmd.Context(), http.MethodPost, route.URL, bytes.NewReader(body))
	if err != nil {
		return receipt, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", event)
	routine.Sign(request.Header, body, cfg.Getenv(route.SecretEnv))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return receipt, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&receipt)
	return receipt, err
}
