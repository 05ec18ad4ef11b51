package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/walk"
)

// measureAfter keeps short runs from paying for a second walk.
const measureAfter = 400 * time.Millisecond

// A Meter counts what has been read.
type Meter struct {
	// Files counts the files and members begun, Bytes their decoded bytes, and Records their sound records.
	Files, Bytes, Records atomic.Int64

	set         *Set
	rules       *walk.Rules // like the set's, but they note nothing
	read, total atomic.Int64
	began       time.Time
	isUnknown   bool        // no walk can find the total
	needsWalk   atomic.Bool // to find the total

	mu        sync.Mutex // orders the start of the walk before the wait for it
	ctx       context.Context
	cancel    context.CancelFunc
	measuring sync.WaitGroup
	named     int64 // the size of the named files
	isWalking bool
}

func (m *Meter) start(s *Set, globs glob.Set) {
	m.set, m.began = s, time.Now()
	m.rules = walk.NewRules(globs, s.Options.Hidden, s.Options.Exclude, func(path string) bool { return s.IsStore(path) || s.IsSpill(path) })
	m.rules.Budget = memory.NewBudget(0, 1) // an estimate is worth no memory: many links leave the total unknown
	m.ctx, m.cancel = context.WithCancel(context.Background())
}

// expect notes a named source.
func (m *Meter) expect(info fs.FileInfo, isMissing bool) {
	switch {
	case isMissing:
	case info != nil && info.Mode().IsRegular():
		m.named += info.Size()
	case info != nil && info.IsDir():
		m.needsWalk.Store(true)
	default:
		m.isUnknown = true
	}
}

func (m *Meter) stop() {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.measuring.Wait()
}

// Progress returns how many bytes, as they are stored, have been read, and how
// many there are, or zero while that is unknown. The size of directories takes a
// walk of its own, which starts only when someone asks about a run that is not short.
func (m *Meter) Progress() (read, total int64) {
	read = m.read.Load()
	if m.isUnknown {
		return read, 0
	} else if !m.needsWalk.Load() {
		return read, max(m.named, read) // files may grow
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.isWalking && m.ctx.Err() == nil && time.Since(m.began) > measureAfter {
		m.isWalking = true
		m.measuring.Go(m.measure)
	}
	if total = m.total.Load(); total > 0 {
		total = max(total, read)
	}
	return read, total
}

// measure adds up the size of the input. What it cannot read is for the workers to report.
func (m *Meter) measure() {
	total, s := m.named, m.set
	for _, path := range s.Paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			total += m.sizeOf(path)
		}
	}
	if s.Options.FilesFrom != "" {
		list := s.openList(m.ctx)
		for more := true; more; {
			paths, err := list.next()
			for _, path := range paths {
				total += m.sizeOf(path)
			}
			more = err == nil
		}
	}
	if m.ctx.Err() == nil {
		m.total.Store(total)
	}
}

func (m *Meter) sizeOf(path string) (total int64) {
	if info, err := os.Stat(path); err != nil {
		return 0
	} else if !info.IsDir() {
		return info.Size()
	}
	root, err := m.rules.Root(path)
	if err != nil {
		return 0
	}
	for dirs := []*walk.Dir{root}; len(dirs) > 0; {
		dir := dirs[len(dirs)-1]
		dirs = dirs[:len(dirs)-1]
		for err = nil; err == nil && m.ctx.Err() == nil; {
			err = dir.Next(func(e walk.Entry) {
				if e.Dir != nil {
					dirs = append(dirs, e.Dir)
				} else if info, err := os.Stat(e.Path); err == nil {
					total += info.Size()
				}
			})
		}
		dir.Close()
		if _, ok := errors.AsType[*memory.TooLargeError](err); ok {
			m.cancel()
		}
	}
	return total
}
