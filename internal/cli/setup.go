package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/model"
)

// firstCallTimeout allows for a local server that loads its model at the first call.
const firstCallTimeout = 3 * time.Minute

func (a *app) setupCommand() *cobra.Command {
	var chosen choice
	var untested bool
	command := &cobra.Command{
		Use: "setup", Short: "Choose a provider and a model, and try them", Args: cobra.NoArgs,
		Example: `  herma setup
  herma setup --provider ollama --model qwen3`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if chosen.name == "" && a.interactive() {
				if err := a.converse(cmd.Context(), chosen, !untested); err != nil {
					return err
				}
				return a.offerProofBudget()
			}
			if err := a.setupUnasked(chosen); err != nil {
				return err
			}
			// A script may set up a home before its server runs, so a failure is only a warning.
			if models, err := a.models(); err == nil && !untested {
				if err := a.tryModel(cmd.Context(), models.Main); err != nil {
					a.warn("herma: saved, but it does not work yet: %v", err)
				}
			}
			return nil
		},
	}
	chosen.addFlags(command)
	command.Flags().StringVar(&chosen.name, "model", "", "the model's `NAME`; with it, nothing is asked")
	command.Flags().BoolVar(&untested, "no-test", false, "make no call to the model")
	return command
}

func (a *app) setupUnasked(chosen choice) error {
	if chosen.name != "" {
		return a.setModel(chosen)
	}
	models, err := a.models()
	const unasked = "there is no terminal to ask on, so give --model with --provider or --base-url"
	if errors.Is(err, config.ErrNoModel) {
		return usageError(unasked) // Its own advice is to run this command.
	} else if err != nil {
		return usageError(unasked+": %v", err)
	}
	a.say("Using %s at %s.", models.Main.Model, models.Main.BaseURL)
	return a.home.Create()
}

// readyModels returns the configured models. Where there are none and someone is there to ask, it sets one up first.
func (a *app) readyModels(ctx context.Context) (config.Models, error) {
	models, err := a.models()
	if !errors.Is(err, config.ErrNoModel) || !a.interactive() {
		return models, err
	}
	if err := a.converse(ctx, choice{}, true); err != nil {
		return models, err
	}
	return a.models()
}

// converse asks three questions at most, place, key and model, and again if they fail the test. Until then it saves nothing.
func (a *app) converse(ctx context.Context, chosen choice, test bool) error {
	cfg, err := config.Load(a.home)
	if err != nil {
		return err
	}
	found := newMenu(cfg)
	answer := cmp.Or(chosen.provider, chosen.baseURL)
	if strings.EqualFold(answer, customProvider) {
		answer = chosen.baseURL
	}
	if answer == "" {
		found.survey(ctx, cfg)
		a.showMenu(found)
	}
	for retry := false; ; answer, retry = "", true {
		at, err := a.askPlace(found, answer)
		if err != nil {
			return err
		}
		if at.hermesHome != "" {
			if err := a.importHermes(ctx, at.hermesHome, false); err != nil {
				a.warn("herma: %v", err)
			}
			if models, err := a.models(); err == nil && (!test || a.works(ctx, models.Main)) {
				return nil
			}
			a.warn("\nThat brought no model that works, so choose one.")
			found.suggestion = ""
			continue
		}
		// The address is for the provider that was given with it, and for no other's key.
		if !retry && chosen.baseURL != "" && strings.EqualFold(at.Name, chosen.provider) {
			at.BaseURL, at.KeyEnv = chosen.baseURL, []string{customKeyEnv}
		}
		endpoint, err := a.askEndpoint(ctx, at, retry)
		if err != nil {
			return err
		}
		if test && !a.works(ctx, endpoint) {
			keep, err := a.ask("Save it all the same? (y/n)", "n")
			if err != nil {
				return err
			}
			if !strings.HasPrefix(strings.ToLower(keep), "y") {
				found.suggestion = at.label()
				continue
			}
		}
		return a.save(at, endpoint)
	}
}

// askEndpoint asks for the key and the model. On a retry it asks for a key even if one was found, since that may be the fault.
func (a *app) askEndpoint(ctx context.Context, at place, retry bool) (endpoint model.Endpoint, err error) {
	endpoint = at.endpoint()
	if len(at.KeyEnv) > 0 && (retry || !at.keyless && at.key == "") {
		question := "API key (not shown; empty if the server needs none)"
		if at.key != "" {
			question = "API key (not shown; empty keeps the one found)"
		}
		typed, err := a.askSecret(question)
		if err != nil {
			return endpoint, err
		}
		if typed != "" {
			endpoint.Key, endpoint.KeySource = typed, "the key that you typed"
		}
	}
	endpoint.Model, err = a.askModel(ctx, endpoint)
	return endpoint, err
}

func (a *app) askModel(ctx context.Context, endpoint model.Endpoint) (name string, err error) {
	const shown = 20
	names, err := offered(ctx, endpoint)
	var suggestion string
	switch {
	case err != nil:
		a.warn("Its models could not be listed: %v", err)
	case len(names) == 1:
		suggestion = names[0]
	case len(names) > shown:
		a.warn("It has %d models, among them: %s", len(names), strings.Join(names[:shown], ", "))
	case len(names) > 0:
		a.warn("It has: %s", strings.Join(names, ", "))
	}
	for name == "" {
		if name, err = a.ask("Model", suggestion); err != nil {
			return "", err
		}
	}
	return name, nil
}

// tryModel makes one small call. It declares a tool, since a server that refuses tools would fail every task.
func (a *app) tryModel(ctx context.Context, endpoint model.Endpoint) error {
	a.aside("Trying %s…", endpoint.Model)
	ctx, cancel := context.WithTimeout(ctx, firstCallTimeout)
	defer cancel()
	_, err := model.NewClient().Complete(ctx, endpoint, model.Request{
		System:   "This is a test of the connection.",
		Tools:    []model.ToolDef{{Name: "clock", Description: "Tells the time.", Parameters: json.RawMessage(`{"type":"object","properties":{"zone":{"type":"string"}}}`)}},
		Messages: []model.Message{{Role: model.User, Content: "Reply with the word ready."}},
	}, nil)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it gave no answer in " + firstCallTimeout.String() + ": check that the server is not overloaded")
	}
	if err == nil {
		a.aside("It answers.")
	}
	return err
}

func (a *app) works(ctx context.Context, endpoint model.Endpoint) bool {
	err := a.tryModel(ctx, endpoint)
	if err != nil {
		a.warn("That does not work: %v", err)
	}
	return err == nil
}

func (a *app) save(at place, endpoint model.Endpoint) error {
	typedKey := endpoint.Key != at.key
	if typedKey {
		if err := config.SetEnv(a.home, at.KeyEnv[0], endpoint.Key); err != nil {
			return err
		}
		if os.Getenv(at.KeyEnv[0]) != "" {
			a.warn("The key is saved, but this shell's %s overrides it: unset that.", at.KeyEnv[0])
		}
	}
	chosen := choice{provider: at.Name, name: endpoint.Model}
	if !slices.ContainsFunc(model.Presets(), func(p model.Preset) bool { return p.Name == at.Name && p.BaseURL == at.BaseURL }) {
		chosen.baseURL = at.BaseURL
	}
	if err := config.SetModel(a.home, chosen.provider, chosen.name, chosen.baseURL); err != nil {
		return err
	}
	if typedKey {
		// The file may name another key for the same endpoint, which would beat the one that was tried.
		if err := errors.Join(config.Set(a.home, "model.key_env", at.KeyEnv[0]), config.Unset(a.home, "model.api_key")); err != nil {
			return err
		}
	}
	a.announceModel()
	return nil
}
