package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupHighIsTheLowestOnTheWayToTheRoot(t *testing.T) {
	root := fstest.MapFS{
		"sys/fs/cgroup/memory.high":       {Data: []byte("9000\n")},
		"sys/fs/cgroup/a/memory.high":     {Data: []byte("5000\n")},
		"sys/fs/cgroup/a/b/memory.high":   {Data: []byte("max\n")},
		"sys/fs/cgroup/a/b/c/memory.high": {Data: []byte("7000\n")},
	}
	for groups, want := range map[string]uint64{
		"0::/a/b/c\n":          5000,
		"4:memory:/a\n0::/\n":  9000,
		"0::/not/visible\n":    9000,
		"10:memory:/a\n1:x:\n": math.MaxUint64,
		"":                     math.MaxUint64,
	} {
		root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte(groups)}
		if got := CgroupHigh(root); got != want {
			t.Errorf("in %q: got %d, want %d", groups, got, want)
		}
	}
}
