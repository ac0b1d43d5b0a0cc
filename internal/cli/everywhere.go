package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
)

// wholeApp reads the config file for a verb that works in all of its environments.
func (s *scope) wholeApp() (*config.Config, *failure) {
	file, err := config.Load(configFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cannot("there is no %s here to name the environments", configFile)
	} else if _, wrong := errors.AsType[config.Problems](err); wrong {
		return nil, cannot("%s is not valid, so the environments are not known", configFile).then("To see why, run: holdfast validate")
	} else if err != nil {
		return nil, cannot("%w", err)
	}
	s.env.App = cmp.Or(s.appFlag, s.Getenv(record.EnvApp), file.App)
	if s.env.App != file.App {
		return nil, cannot("%s names the environments of %s, and --app or %s says %s", configFile, file.App, record.EnvApp, s.env.App)
	}
	return file, nil
}

func environmentNames(file *config.Config) []string {
	return slices.Sorted(maps.Keys(file.Environments))
}

// enter opens a scope, with the same flags, for one of the file's environments. It also returns the
// credentials' account, and fails if that is not the environment's: nobody has asked for it by name.
func (s scope) enter(ctx context.Context, file *config.Config, name string) (*scope, string, error) {
	s.env.Name = name
	if err := s.connect(ctx, s.homeIn(*file.Environments[name])); err != nil {
		return nil, "", err
	}
	caller, err := awsclient.Caller(ctx, s.aws)
	if err == nil && s.home.account != "" && s.home.account != caller.Account {
		err = cannot("the credentials are for the account %s, and %s puts %s in %s", caller.Account, configFile, name, s.home.account).
			then("Give each environment its profile in " + configFile + ", and leave out --profile and AWS's variables for credentials.")
	}
	return &s, caller.Account, err
}
