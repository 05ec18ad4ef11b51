package split

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/walk"
)

// measureAfter keeps short runs from paying for a second walk.
const measureAfter = 400 * time.Millisecond

// A meter counts what has been read.
type meter struct {
	files, bytes, read, total atomic.Int64

	began     time.Time
	pending   atomic.Bool // the total can be found by walking
	measuring sync.WaitGroup
	mu        sync.Mutex // orders the start of measuring before the wait for it
}

func (m *meter) start(total int64, known, measurable bool) {
	m.began = time.Now()
	if known {
		m.total.Store(total)
	}
	m.pending.Store(measurable && !known)
}

func (m *meter) wait() {
	m.mu.Lock()
	m.pending.Store(false)
	m.mu.Unlock()
	m.measuring.Wait()
}

// Progress may be called at any time. The size of directories takes a walk of
// its own, which starts only when someone asks about a run that is not short.
func (r *Reader) Progress() Progress {
	m := &r.meter
	if m.pending.Load() && time.Since(m.began) > measureAfter {
		m.mu.Lock()
		if m.pending.Swap(false) {
			m.measuring.Go(r.measure)
		}
		m.mu.Unlock()
	}
	p := Progress{Files: m.files.Load(), Bytes: m.bytes.Load(), Read: m.read.Load(), Total: m.total.Load()}
	if p.Total > 0 {
		p.Total = max(p.Total, p.Read) // files may grow
	}
	return p
}

// measure adds up the size of the input. What it cannot read is for the workers to report.
func (r *Reader) measure() {
	var total int64
	for _, s := range r.config.Sources {
		if info, err := stat(s); err == nil && info != nil {
			total += r.sizeOf(s.Path, info)
		}
	}
	if name := r.config.Options.FilesFrom; name != "" {
		paths := newPathList(name, pump.Open(r.ctx, name))
		for path, err := paths.next(); err == nil; path, err = paths.next() {
			if info, err := os.Stat(path); err == nil {
				total += r.sizeOf(path, info)
			}
		}
		_ = paths.close()
	}
	if r.ctx.Err() == nil {
		r.meter.total.Store(total)
	}
}

func (r *Reader) sizeOf(path string, info os.FileInfo) (total int64) {
	if !info.IsDir() {
		return info.Size()
	}
	root, err := r.rules.Root(path)
	if err != nil {
		return 0
	}
	for dirs := []*walk.Dir{root}; len(dirs) > 0; {
		dir := dirs[len(dirs)-1]
		dirs = dirs[:len(dirs)-1]
		for err = r.ctx.Err(); err == nil; err = firstOf(err, r.ctx.Err()) {
			err = dir.Next(func(e walk.Entry) {
				if e.Dir != nil {
					dirs = append(dirs, e.Dir)
				} else if info, err := os.Stat(e.Path); err == nil {
					total += info.Size()
				}
			})
		}
		dir.Close()
	}
	return total
}
