package cli

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

const configFile = config.DefaultFile

// appInConfig returns the app of the config file in the working directory.
func appInConfig() (string, error) {
	const advice = "Pass --app, or set HOLDFAST_APP."
	text, err := textfile.Read(configFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", cannot("no app is named, and there is no %s here", configFile).then(advice)
	} else if err != nil {
		return "", cannot("%w", err).then(advice)
	}
	if app := appKey(text); app != "" {
		return app, nil
	}
	// A file that is broken elsewhere must not stand between someone and a rollback.
	for line := range bytes.Lines(text) {
		if app := appKey(line); app != "" && line[0] != ' ' {
			return app, nil
		}
	}
	return "", cannot("%s has no app key", configFile).then(advice)
}

func appKey(text []byte) string {
	root, _ := textfile.ParseYAML(text)
	if root == nil || root.ShortTag() != "!!map" {
		return ""
	}
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value == "app" && !textfile.IsNull(root.Content[i+1]) {
			return root.Content[i+1].Value
		}
	}
	return ""
}
