package config

import (
	"errors"
	"reflect"
	"slices"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"github.com/herma-agent/herma/internal/home"
)

// Load reads a home's settings. From the strongest, they come from HERMA_ variables of the
// process, config.yaml, HERMA_ variables in .env, Hermes's variables, and the defaults.
// Either file may be missing. A profile takes its bots from its files alone, and has an outside memory of its own.
func Load(h home.Home) (*Config, error) {
	env, envProblems := readEnvironment(h.Env())
	text, fileProblems := readTextFile(h.Config())
	if h.IsProfile() {
		return loadProfile(h.Profile(), text, env, append(fileProblems, envProblems...))
	}
	return loadFrom(text, env, append(fileProblems, envProblems...))
}

// loadFrom is [Load] for files that have been read, with the problems that this met.
func loadFrom(text *textFile, env environment, unreadable problems) (*Config, error) {
	file := readSettings(text, env)
	dotenv := readVariables(env.file, file.assignments)
	process := readVariables(env.process, file.assignments)
	hermes := readHermesVariables(env.lookup)
	all := slices.Concat(dotenv.assignments, file.assignments, process.assignments)

	// A HERMA_ variable that a setting refers to is the user's own, and no slip.
	referred := referredVariables(all)
	unused := file.ignored
	for _, name := range dotenv.ignored {
		if slices.Contains(ownVariables, name) {
			unused = append(unused, name)
		} else if !slices.Contains(referred, name) {
			dotenv.problems.add(env.file[name].origin, "%s", unknownVariable(name))
		}
	}
	for _, name := range process.ignored {
		if !slices.Contains(ownVariables, name) && !slices.Contains(referred, name) {
			unused = append(unused, name)
		}
	}

	overridden := overrideModel(slices.Concat(dotenv.assignments, file.assignments), &process, env)
	if err := slices.Concat(file.problems, unreadable, dotenv.problems, process.problems, hermes.problems).err(); err != nil {
		return nil, err
	}
	c, err := decode(hermes.assignments, dotenv.assignments.without(overridden...), file.assignments.without(overridden...), process.assignments)
	if err != nil {
		return nil, errorAt(Origin{File: text.path}, "%v", err)
	}
	c.env, c.unused, c.secretNames = env, sortedSet(unused), secretVariables(all)
	return c, nil
}

// Default returns the settings of a home with no files, in an empty environment.
func Default() *Config {
	c, err := decode()
	if err != nil {
		panic(err) // A default tag is wrong.
	}
	c.secretNames = secretVariables(nil)
	return c
}

// overrideModel returns the keys in the files that describe another model or endpoint than the
// process asks for, and so must not be mixed with it. It adds OPENAI_BASE_URL to the process's layer.
func overrideModel(files assignments, process *layer, env environment) []keyPath {
	var overridden []keyPath
	name, provider := process.assignments.text(modelName), process.assignments.text(modelProvider)
	if previous := files.text(modelName); name != "" && previous != "" && name != previous {
		overridden = append(overridden, modelWindow)
	}
	url, hasURL := env.process[openAIURLVariable]
	switch {
	case name != "" && hasURL:
		if provider == "" && process.assignments.text(modelBaseURL) == "" {
			process.add(assign(modelProvider, providerCustom, url.origin, noVariables))
			process.add(assign(modelBaseURL, url.value, url.origin, noVariables))
		}
		return append(overridden, modelEndpoint...)
	case namesProvider(provider) && provider != files.text(modelProvider):
		return append(overridden, modelEndpoint...)
	default:
		return overridden
	}
}

// decode lays the sources, from the weakest, over the defaults.
func decode(sources ...assignments) (*Config, error) {
	v := viper.NewWithOptions(viper.KeyDelimiter(separator))
	for _, path := range leaves {
		if f := schema.find(path); f.defaultText != "" {
			value, err := f.parse(f.defaultText)
			if err != nil {
				return nil, err
			}
			v.SetDefault(path.id(), value)
		}
	}
	var err error
	for _, source := range sources {
		err = errors.Join(err, v.MergeConfigMap(source.tree()))
	}
	c := &Config{stated: slices.Concat(sources...)}
	err = errors.Join(err, v.Unmarshal(c, viper.DecodeHook(mapstructure.ComposeDecodeHookFunc(decodeList, decodeTable))))
	c.Agent.MaxTurns = max(c.Agent.MaxTurns, 0)
	return c, err
}

// decodeList restores a list, which viper holds by position so that a variable can set one entry's key.
func decodeList(_, target reflect.Type, data any) (any, error) {
	if branch, ok := data.(map[string]any); ok && target.Kind() == reflect.Slice {
		return asList(branch), nil
	}
	return data, nil
}

func referredVariables(all assignments) []string {
	var names []string
	for _, a := range all {
		names = append(names, references(a.written)...)
		if schema.find(a.path).namesKey() {
			names = append(names, a.expanded)
		}
	}
	return names
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
