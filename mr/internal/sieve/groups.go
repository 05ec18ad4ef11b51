package sieve

import (
	"bytes"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr/internal/record"
)

// groupMemory is about what a group takes beside its name.
const groupMemory = 160

// A group is the keys that one top is taken from.
type group struct {
	// keys is how often a key went to the sketch, which bounds how many there are.
	keys atomic.Int64
	// least is a count that every key in the answer is known to reach.
	least int64
	// The present pass drops the keys whose cell is below threshold.
	threshold int64
	// leading has the highest counts of the present pass, while they are gathered.
	leading []int64
}

// groups holds as many groups as its memory allows. The others share one, whose top is never known.
type groups struct {
	isGrouped bool
	rest      group

	mu     sync.RWMutex
	byName map[string]*group
	room   int64
}

func newGroups(isGrouped bool, memory int64) *groups {
	g := &groups{isGrouped: isGrouped, byName: map[string]*group{}, room: memory}
	if !isGrouped {
		g.byName[""] = new(group)
	}
	return g
}

// close ends the first pass. A later group is a sign of changed input, and joins the rest.
func (g *groups) close() { g.room = 0 }

func (g *groups) find(name []byte) *group {
	g.mu.RLock()
	found, isFull := g.byName[string(name)], g.room <= 0
	g.mu.RUnlock()
	if found == nil && !isFull {
		g.mu.Lock()
		defer g.mu.Unlock()
		if found = g.byName[string(name)]; found == nil && g.room > 0 {
			if g.room -= groupMemory + int64(len(name)); g.room > 0 {
				found = new(group)
				g.byName[string(name)] = found
			}
		}
	}
	if found == nil {
		return &g.rest
	}
	return found
}

// all yields the groups that have keys.
func (g *groups) all(yield func(*group) bool) {
	for _, one := range g.byName {
		if !yield(one) {
			return
		}
	}
	if g.rest.keys.Load() > 0 {
		yield(&g.rest)
	}
}

// A cursor finds the groups of keys for one goroutine. Keys come in runs of one group.
type cursor struct {
	groups  *groups
	name    []byte
	current *group
	pending int64 // to be added to the keys of current
}

func (g *groups) newCursor() cursor { return cursor{groups: g} }

func (c *cursor) holds(key []byte) bool { return bytes.HasPrefix(key, c.name) }

// enter returns the group of a key.
func (c *cursor) enter(key []byte) *group {
	if c.current == nil || !c.holds(key) {
		c.flush()
		if c.groups.isGrouped {
			c.name = append(c.name[:0], key[:record.GroupLen(key)]...)
		}
		c.current = c.groups.find(c.name)
	}
	return c.current
}

func (c *cursor) flush() {
	if c.pending > 0 {
		c.current.keys.Add(c.pending)
		c.pending = 0
	}
}
