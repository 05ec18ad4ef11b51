package mr

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/spill"
)

// Phase is what a job is doing.
type Phase string

// The phases. Sorting and the last pass of a merge happen as the pairs are
// written, so they count as PhaseSpill or PhaseWrite.
const (
	PhaseCount Phase = "count"
	PhaseSpill Phase = "spill"
	PhaseMerge Phase = "merge"
	PhaseWrite Phase = "write"
)

// Stats describes a job's progress.
type Stats struct {
	Phase Phase // empty when nothing is under way

	// Passes is how often the job has begun to read its input, which is more than once only
	// with Job.Want. Files, Bytes, Records and Read describe the last pass, which began PassTime ago.
	Passes   int64
	PassTime time.Duration

	Files   int64 // files and archive members begun
	Bytes   int64 // bytes of input, after decompression
	Records int64 // sound records that Input.Where has kept; plain text has none
	Read    int64 // bytes of input as stored
	Total   int64 // what Read will reach, or zero if that is unknown
	Keys    int64 // keys in the dictionary now
	Tokens  int64 // the sum of all values, within 64 bits, if the result is not Complete

	Spills           int64 // runs written
	SpilledBytes     int64
	PeakSpilledBytes int64 // the most on disk at once
	Skipped          int64 // files, records and lines passed over

	Seconds map[Phase]float64
}

// Monitor follows one job. Its zero value is ready for use.
type Monitor struct {
	skipped, total atomic.Int64

	mu         sync.Mutex
	phases     []*Phase // those under way; the last is the current one
	since      time.Time
	seconds    map[Phase]float64
	passes     int64
	passBegan  time.Time
	meter      *source.Meter
	dictionary *dict.Dictionary
	runs       []*spill.Runs
	retired    spill.Stats // of runs that are no longer watched
}

// Stats may be called at any time, from any goroutine.
func (m *Monitor) Stats() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.account()
	s := Stats{Phase: m.phase(), Passes: m.passes, Tokens: m.total.Load(), Skipped: m.skipped.Load(), Seconds: maps.Clone(m.seconds)}
	if meter := m.meter; meter != nil {
		s.Files, s.Bytes, s.Records = meter.Files.Load(), meter.Bytes.Load(), meter.Records.Load()
		s.Read, s.Total = meter.Progress()
		s.PassTime = m.since.Sub(m.passBegan)
	}
	if m.dictionary != nil {
		s.Keys = m.dictionary.Len()
	}
	s.Spills, s.SpilledBytes, s.PeakSpilledBytes = m.retired.Runs, m.retired.Bytes, m.retired.PeakBytes
	for _, runs := range m.runs {
		written := runs.Stats()
		s.Spills += written.Runs
		s.SpilledBytes += written.Bytes
		s.PeakSpilledBytes += written.PeakBytes
	}
	return s
}

// account adds the time since the last call to the current phase.
func (m *Monitor) account() {
	now := time.Now()
	if m.seconds == nil {
		m.seconds = map[Phase]float64{}
	}
	if phase := m.phase(); phase != "" {
		m.seconds[phase] += now.Sub(m.since).Seconds()
	}
	m.since = now
}

func (m *Monitor) phase() Phase {
	if len(m.phases) == 0 {
		return ""
	}
	return *m.phases[len(m.phases)-1]
}

// enter ends all phases, and begins this one.
func (m *Monitor) enter(phase Phase) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.account()
	m.phases = []*Phase{&phase}
}

// during is in a phase until leave is called. Phases that overlap may be left in any order.
func (m *Monitor) during(phase Phase) (leave func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.account()
	m.phases = append(m.phases, &phase)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.account()
		m.phases = slices.DeleteFunc(m.phases, func(p *Phase) bool { return p == &phase })
	}
}

// follow begins a pass.
func (m *Monitor) follow(meter *source.Meter, dictionary *dict.Dictionary) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.meter, m.dictionary = meter, dictionary
	m.passes, m.passBegan = m.passes+1, time.Now()
}

func (m *Monitor) watch(runs *spill.Runs) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs = append(m.runs, runs)
}

func (m *Monitor) retire(runs *spill.Runs) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs = slices.DeleteFunc(m.runs, func(other *spill.Runs) bool { return other == runs })
	written := runs.Stats()
	m.retired.Runs += written.Runs
	m.retired.Bytes += written.Bytes
	m.retired.PeakBytes = max(m.retired.PeakBytes, written.PeakBytes)
}
