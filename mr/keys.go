package mr

import (
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
	"example.com/wordcount/spill"
)

// SplitKey takes apart a key of a result that is [Result.Grouped]. Both parts may share its memory.
func SplitKey(grouped []byte) (group, key []byte) { return record.CutGroup(grouped) }

// GroupKey is the inverse of SplitKey. It makes a key to look up in a grouped result.
func GroupKey(group, key []byte) []byte { return append(record.AppendGroup(nil, group), key...) }

// SplitJoined takes apart a key of a result of [Job.OpenJoin]. a or b is zero if its store lacks the key.
func SplitJoined(joined []byte) (key []byte, a, b int64) { return spill.SplitJoined(joined) }

// Grouped reports whether the counts were made with Input.By. Each key then starts with its group,
// and key order is the order of groups and then of their keys.
func (r *Result) Grouped() bool { return r.settings[settingBy] != "" }

// HoldsLineEnds reports whether the keys are tokens of a kind that may hold line ends.
func (r *Result) HoldsLineEnds() bool {
	return tokens.Options{Kind: tokens.Kind(r.settings["tokens"])}.HoldsLineEnds()
}

// bareKey is a key of the result without its group or the values of a join.
func (r *Result) bareKey(key []byte) []byte {
	if r.joined {
		key, _, _ = SplitJoined(key)
	}
	if r.Grouped() {
		key = key[record.GroupLen(key):]
	}
	return key
}
