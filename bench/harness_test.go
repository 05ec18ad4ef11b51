package bench

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/wordcount/bench/corpus"
	"example.com/wordcount/bench/internal/answer"
	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/output"
)

func TestMain(m *testing.M) {
	// There are over a hundred rows. The command line, parsed later, overrides this.
	_ = flag.Set("test.benchtime", "500ms")
	m.Run()
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// A sample is a text, counted so many times over.
type sample struct {
	text    []byte
	repeats int
}

// newSample returns a function that generates a sample the first time it is
// called, so that rows that -bench leaves out cost nothing.
func newSample(kind corpus.Kind, megabytes int64, repeats int) func() sample {
	return sync.OnceValue(func() sample {
		size := megabytes * 1e6
		if testing.Short() {
			size /= 16
		}
		return sample{corpus.Corpus{Kind: kind, Size: size}.Bytes(), repeats}
	})
}

func (s sample) size() int64 { return int64(len(s.text) * s.repeats) }

func (s sample) digest(keys answer.Tokenizer) (d answer.Digest) {
	for key := range keys(s.text) {
		d.Add(key, int64(s.repeats))
	}
	return d
}

// trial returns the default count of the sample, saved as one file.
func (s sample) trial(b *testing.B) trial {
	return trial{job: mr.Job{Sources: save(b, bytes.Repeat(s.text, s.repeats), 1, "")}, sample: s, keys: answer.Fields}
}

// save writes so many files of the same content to a new folder.
func save(b *testing.B, content []byte, files int, suffix string) []input.Source {
	dir := b.TempDir()
	for i := range files {
		must(b, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+suffix), content, 0o666))
	}
	return input.Paths(dir)
}

// A trial is a job, how its result is written, and what must come out.
type trial struct {
	job     mr.Job
	options output.Options
	sample  sample
	keys    answer.Tokenizer
	check   func(out []byte) error // replaces the check against sample and keys
	reset   func()                 // runs after each count, off the clock
	spills  bool                   // the row means nothing unless the job spills
}

// run times the trial, and returns the time of one count.
func (t trial) run(b *testing.B) time.Duration {
	if t.check == nil {
		t.check = checker(t.sample.digest(t.keys), t.options)
	}
	t.job.TempDir = b.TempDir()
	var stats mr.Stats
	phases := map[mr.Phase]float64{}
	each := timed(b, t.sample.size(), t.check, func(out *bytes.Buffer) {
		result, err := t.job.Run(b.Context())
		must(b, err)
		_, err = output.Write(b.Context(), out, result, t.options)
		stats = result.Stats()
		must(b, errors.Join(err, result.Close()))
	}, func(warm bool) {
		if t.reset != nil {
			t.reset()
		}
		for phase, seconds := range stats.Seconds {
			if warm {
				phases[phase] += seconds
			}
		}
	})
	for phase, seconds := range phases {
		b.ReportMetric(1000*seconds/float64(b.N), string(phase)+"-ms")
	}
	if stats.Spills > 0 {
		b.ReportMetric(float64(stats.Spills), "spills")
		b.ReportMetric(float64(stats.SpilledBytes)/1e6, "spilled-MB")
	} else if t.spills && !testing.Short() {
		b.Fatal("the job did not spill")
	}
	return each
}

func checker(want answer.Digest, o output.Options) func([]byte) error {
	format := cmp.Or(o.Format, output.TSV)
	return func(out []byte) error {
		return want.Check(bytes.NewReader(out), string(format), answer.Order(o.Query.ByCount))
	}
}

// timed runs work once to warm up and then on the clock, and returns the time
// of one run. Off the clock, it checks each output and calls after, if any.
func timed(b *testing.B, size int64, check func([]byte) error, work func(out *bytes.Buffer), after func(warm bool)) time.Duration {
	var out bytes.Buffer
	var checked []byte
	finish := func(warm bool) {
		if !warm || !bytes.Equal(out.Bytes(), checked) {
			must(b, check(out.Bytes()))
			checked = bytes.Clone(out.Bytes())
		}
		out.Reset()
		if after != nil {
			after(warm)
		}
	}
	work(&out)
	finish(false)
	b.SetBytes(size)
	b.ReportAllocs()
	waited := lockWait()
	for b.Loop() {
		work(&out)
		b.StopTimer()
		finish(true)
		b.StartTimer()
	}
	b.ReportMetric(1000*(lockWait()-waited)/float64(b.N), "lock-wait-ms")
	return b.Elapsed() / time.Duration(b.N)
}

// lockWait is the seconds that all goroutines have spent blocked on locks.
func lockWait() float64 {
	sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64()
}

// inParallel does tasks 0 to n-1 on every core, as a job would.
func inParallel(n int, task func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return task(i) })
	}
	return group.Wait()
}

// alone times a library that we build on, doing its part of a sample's count and
// no more. Work handles one copy of the text, and must return want.
func alone(b *testing.B, s sample, want int64, work func() (int64, error)) time.Duration {
	return timed(b, s.size(), func([]byte) error { return nil }, func(*bytes.Buffer) {
		must(b, inParallel(s.repeats, func(int) error {
			got, err := work()
			if err == nil && got != want {
				err = fmt.Errorf("got %d, want %d", got, want)
			}
			return err
		}))
	}, nil)
}
