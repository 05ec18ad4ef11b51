package input

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		options Options
		names   string // the flag in the error, if there is one
	}{
		{Options{}, ""},
		{Options{Globs: []string{"**/*.{txt,md}", "!old/"}, Encoding: "GBK", Shard: 2, Shards: 3}, ""},
		{Options{Globs: []string{"[a"}}, "Input.Globs"},
		{Options{Members: []string{"!"}}, "Input.Members"},
		{Options{Encoding: "klingon"}, "Input.Encoding"},
		{Options{Shard: 3, Shards: 3}, "Input.Shard"},
		{Options{Shard: 1}, "Input.Shard"},
		{Options{Shard: -1, Shards: 2}, "Input.Shard"},
		{Options{Counts: true, Field: "text"}, "Input.Counts"},
	} {
		err := c.options.Validate()
		if (err == nil) != (c.names == "") || err != nil && !strings.Contains(err.Error(), c.names) {
			t.Errorf("%+v gives %v, want an error that names %q", c.options, err, c.names)
		}
	}
}
