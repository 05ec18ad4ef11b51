package input_test

import (
	"strings"
	"testing"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
)

const posts = `{"text":"a b","lang":"en","tags":["x","y","x"],"year":2020}
{"text":"b","title":"t","lang":"nl","tags":[],"year":2021}
{"text":["c","a"],"year":2020}
`

func selects(o input.Options, data string) job {
	j := pipes([]byte(data))
	j.Input, j.Tokens = o, tokens.Options{}
	return j
}

func TestFieldsFiltersAndGroups(t *testing.T) {
	where := func(texts ...string) (all []input.Condition) {
		for _, text := range texts {
			c, err := input.ParseCondition(text)
			must(t, err)
			all = append(all, c)
		}
		return all
	}
	for _, c := range []struct {
		options input.Options
		want    string // keys, with a slash after a group
		records int64
	}{
		{input.Options{Fields: []string{"title", "text"}}, "a b b t c a", 3},
		{input.Options{Where: where("year=2020")}, "a b c a", 2},
		{input.Options{Where: where("year=2020", "lang!=en")}, "c a", 1},
		{input.Options{Where: where("tags=y")}, "a b", 1},
		{input.Options{Where: where("lang=")}, "c a", 1},
		{input.Options{Where: where("text=b")}, "b", 1},
		{input.Options{By: "lang"}, "en/a en/b nl/b /c /a", 3},
		{input.Options{By: "tags", Where: where("lang!=")}, "x/a x/b y/a y/b /b", 2},
		{input.Options{By: input.ByFile, Where: where("lang=nl")}, "pipe/b", 1},
	} {
		c.options.Field = "text"
		want := strings.ReplaceAll(c.want, "/", "\x00")
		for _, j := range []job{selects(c.options, posts), selects(c.options, posts).calling(func() {})} {
			if j.NewMapper != nil && c.options.Fields != nil {
				continue // a mapper is called for the first field
			}
			if got := j.check(t, want).stats.Records; got != c.records {
				t.Errorf("%+v: %d records, want %d", c.options, got, c.records)
			}
		}
	}
}

func TestMisspeltFields(t *testing.T) {
	selects(input.Options{Field: "text", By: "language"}, posts).refuses(t, `"language"`, `"lang"`)
	selects(input.Options{Fields: []string{"text", "titel"}}, posts).refuses(t, `"titel"`)
	selects(input.Options{By: "lang"}, posts).refuses(t, "Input.Field")

	// A file may lack a field that another has.
	dir := t.TempDir()
	j := selects(input.Options{Field: "text", By: "lang"}, "")
	j.Sources = input.Paths(write(t, dir, "1", `{"text":"a"}`), write(t, dir, "2", `{"text":"a","lang":"en"}`))
	j.check(t, "\x00a en\x00a")
}

func TestMapperReadsSeveralFields(t *testing.T) {
	j := selects(input.Options{Field: "lang", Fields: []string{"year", "tags[]"}}, posts)
	j.NewMapper = func() mr.Mapper {
		return func(record mr.Record, out *mr.Emitter) error {
			key := string(record.Text) + string(record.Field("year"))
			for tag := range record.Values("tags[]") {
				key += string(tag)
			}
			out.Emit([]byte(key), 1)
			return nil
		}
	}
	j.check(t, "en2020xyx nl2021")
}
