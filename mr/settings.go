package mr

import (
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
)

// inputSettings may differ between stores that are summed or compared.
var inputSettings = []string{"field", "counts", "encoding", "members", "shard", settingSum}

func (j Job) settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, j.Tokens.Settings())
	set := func(name string, applies bool, value string) {
		if applies {
			settings[name] = value
		}
	}
	in := j.Input
	set("field", in.Field != "", in.Field)
	set("counts", in.Counts, "true")
	set("encoding", in.Encoding != "", strings.ToLower(in.Encoding))
	set("members", len(in.Members) > 0, fmt.Sprintf("%q", in.Members))
	set("shard", in.Shards > 1, fmt.Sprintf("%d/%d", in.Shard, in.Shards))
	set(settingName, j.Name != "", j.Name)
	set(settingMapper, j.NewMapper != nil, "custom")
	set(settingReducer, j.Reduce != nil, "custom")
	return settings
}

// keySettings leaves the settings that give the keys and values their meaning.
func keySettings(settings map[string]string) map[string]string {
	kept := maps.Clone(settings)
	maps.DeleteFunc(kept, func(name, _ string) bool { return slices.Contains(inputSettings, name) })
	return kept
}

// checkSettings refuses to add to a store what it was not made for.
func checkSettings(store string, saved, wanted map[string]string) error {
	if saved[settingSum] != "" {
		return fmt.Errorf("%q: the store is a saved sum and cannot grow; count into a new store, and show both", store)
	}
	if was, is := difference(saved, wanted); saved != nil && was != "" {
		return fmt.Errorf("%q: the store was counted %s, and this run counts %s; use the same settings or another --store", store, was, is)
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
	case settingMapper, settingReducer:
		name = "a program's own " + name
	default:
		name = "--" + name
	}
	switch value {
	case "":
		return "without " + name
	case "true", "custom":
		return "with " + name
	}
	return fmt.Sprintf("with %s %q", name, value)
}
