package source

import "github.com/cespare/xxhash/v2"

// Shards agree without talking because every choice depends on content alone,
// and not on names, the order of a walk, or the size of a split. What cannot be
// divided goes whole to the shard that a hash of its first bytes picks. The
// members of a zip file and the parts of a table are dealt out from that shard on.

// shardHead is how much of a file decides its shard.
const shardHead = 4 << 10

// turn returns the shard of a file that starts with head.
func (s *Set) turn(head []byte) int {
	if s.Options.Shards <= 1 {
		return 0
	}
	return int(xxhash.Sum64(head[:min(len(head), shardHead)]) % uint64(s.Options.Shards))
}

// owns reports whether the nth thing, dealt from shard 0, is this shard's.
func (s *Set) owns(n int) bool { return s.Options.Shards <= 1 || n%s.Options.Shards == s.Options.Shard }

// Owns reports whether the nth piece of s is this shard's. All of what lies inside another layer is.
func (s *Source) Owns(n int) bool { return s.Depth > 0 || s.File.Set.owns(s.turn+n) }

// Leave passes over a source that is another shard's.
func (s *Source) Leave(t Pacer) error {
	if s.File.Set.Notes.Unread.Set(); !s.File.IsStream() {
		return nil
	}
	return Damaged(s.Name, 0, Drain(t, s, nil)) // its writer would fail if it were not read
}
