package mr

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A store remembers the settings that decide what it counts. They are named as
// the command's flags are, except for these.
const (
	settingName    = "job name"
	settingMapper  = "mapper"
	settingReducer = "reducer"
	// settingSum marks a saved sum. It does not know which files it covers, so it cannot grow.
	settingSum = "sum"
	// settingTerms lists the stores in a saved sum.
	settingTerms = "terms"
)

const (
	settingBy     = "by"
	settingCounts = "counts"
	settingShard  = "shard"
	settingOnly   = "only"
)

// inputSettings may differ between stores that are summed or compared.
var inputSettings = []string{"field", settingCounts, "encoding", "members", "where", "pre", "input-format", settingShard, settingBy, settingSum, settingTerms}

func (j Job) settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, j.Tokens.Settings())
	set := func(name string, applies bool, value string) {
		if applies {
			settings[name] = value
		}
	}
	in := j.Input
	fields := slices.Compact(slices.Sorted(slices.Values(in.AllFields())))
	set("field", len(fields) > 0, strings.Join(fields, "\n"))
	set("where", len(in.Where) > 0, fmt.Sprint(in.Where))
	set("pre", in.Pre != "", fmt.Sprintf("sha256:%.16x", sha256.Sum256([]byte(in.Pre)))) // a command may hold a password
	set("input-format", in.Format != "", in.Format)
	set(settingBy, in.By != "", in.By)
	set(settingCounts, in.Counts, "true")
	set("encoding", in.Encoding != "", strings.ToLower(in.Encoding))
	set("members", len(in.Members) > 0, fmt.Sprintf("%q", in.Members))
	set(settingShard, in.Shards > 1, fmt.Sprintf("%d/%d", in.Shard, in.Shards))
	set(settingOnly, j.onlyDigest != "", j.onlyDigest)
	set(settingName, j.Name != "", j.Name)
	set(settingMapper, j.NewMapper != nil, "custom")
	set(settingReducer, j.Reduce != nil, "custom")
	return settings
}

// sharedSettings returns the settings that give the keys and values of a sum their meaning. The stores
// must agree on them, except that counts read from a list fit any tokens, and groups any field.
func sharedSettings(stores []string, settings []map[string]string) (map[string]string, error) {
	model := slices.IndexFunc(settings, func(s map[string]string) bool { return s[settingCounts] == "" })
	if model < 0 { // the tokens of a list say that its keys need escapes
		model = max(0, slices.IndexFunc(settings, func(s map[string]string) bool { return s["tokens"] != "" }))
	}
	shared := maps.Clone(settings[model])
	maps.DeleteFunc(shared, func(name, _ string) bool {
		return slices.Contains(inputSettings, name) && name != settingBy && name != settingCounts
	})
	for i, own := range settings {
		own = maps.Clone(own)
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(shared)) {
			free := slices.Contains(inputSettings, name) || settings[i][settingCounts] != "" && name != settingName && name != settingReducer && name != settingOnly
			if name == settingBy {
				free = settings[i][name] != "" && shared[name] != ""
			}
			if free {
				own[name] = shared[name]
			}
		}
		if has, otherHas := difference(own, shared); has != "" {
			return nil, &SettingsError{stores[i], stores[model], has, otherHas}
		}
	}
	return shared, nil
}

// checkSettings refuses to add to a store what it was not made for.
func checkSettings(store string, saved, wanted map[string]string) error {
	if saved[settingSum] != "" {
		return fmt.Errorf("%q: the store is a saved sum and cannot grow; count into a new store, and show both", store)
	}
	if was, is := difference(saved, wanted); saved != nil && was != "" {
		return &SettingsError{Store: store, Has: was, OtherHas: is}
	}
	return nil
}

// difference describes each side of the settings that differ, or returns "".
func difference(a, b map[string]string) (inA, inB string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	var left, right []string
	for _, name := range slices.Compact(names) {
		if a[name] != b[name] {
			left, right = append(left, describe(name, a[name])), append(right, describe(name, b[name]))
		}
	}
	return strings.Join(left, " and "), strings.Join(right, " and ")
}

func describe(name, value string) string {
	switch name {
	case settingName:
		name = "a " + name
	case settingOnly:
		name = "Job.Only"
	case settingMapper, settingReducer:
		name = "a program's own " + name
	default:
		name = optionOf(name)
	}
	switch value {
	case "":
		return "without " + name
	case "true", "custom":
		return "with " + name
	}
	return fmt.Sprintf("with %s %q", name, value)
}

// optionOf spells the name of a setting as the field that sets it: "min-length" is Tokens.MinLength.
func optionOf(name string) string {
	option := "Tokens."
	if slices.Contains(inputSettings, name) {
		option = "Input."
	}
	irregular := map[string]string{"tokens": "kind", "ngram": "ngram-max", "input-format": "format"}
	for word := range strings.FieldsFuncSeq(cmp.Or(irregular[name], name), func(r rune) bool { return r == '-' }) {
		option += strings.ToUpper(word[:1]) + word[1:]
	}
	return option
}
