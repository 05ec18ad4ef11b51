package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/wordcount/mr"
)

// How often progress is drawn on a terminal, and logged anywhere else.
const (
	drawEvery = 200 * time.Millisecond
	logEvery  = 2 * time.Second
)

// Progress shows a job's state from delay on, until stop is called. It polls
// counters that the job keeps anyway, so the workers do nothing for it. stop
// erases the line before it returns, and may be called again.
func (c *Console) Progress(stats func() mr.Stats, delay time.Duration) (stop func()) {
	start := time.Now()
	stopping := make(chan struct{})
	var running sync.WaitGroup
	show := func() (next time.Duration) {
		fields := describe(stats(), time.Since(start))
		width := c.width()
		if width == 0 {
			c.Print(fit(fields, 200) + "\n")
			return logEvery
		}
		// A full line would wrap, as would one that the terminal adds ^C to.
		c.draw(fit(fields, width-len("^C ")))
		return drawEvery
	}
	if delay == 0 {
		delay = show()
	}
	running.Go(func() {
		defer c.draw("")
		for timer := time.NewTimer(delay); ; timer.Reset(show()) {
			select {
			case <-timer.C:
			case <-stopping:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
	})
}

// describe returns the fields of the progress line, the most wanted first.
func describe(s mr.Stats, elapsed time.Duration) []string {
	fields := []string{cmp.Or(string(s.Phase), "working"), clock(elapsed.Seconds())}
	reading := s.Phase == mr.PhaseCount || s.Phase == mr.PhaseSpill
	if reading && s.Passes > 1 { // the rate and the time left are those of this pass
		fields, elapsed = append(fields, fmt.Sprintf("pass %d", s.Passes)), s.PassTime
	}
	if reading && s.Total > 0 && s.Read > 0 {
		done := min(float64(s.Read)/float64(s.Total), 1)
		fields = append(fields, fmt.Sprintf("%d%%", int(100*done)), clock(elapsed.Seconds()*(1-done)/done)+" left")
	}
	if s.Bytes > 0 {
		fields = append(fields, Bytes(s.Bytes))
		if reading && elapsed > 0 {
			fields = append(fields, Bytes(int64(float64(s.Bytes)/elapsed.Seconds()))+"/s")
		}
	}
	if s.Keys > 0 {
		fields = append(fields, scaled(s.Keys, 1000, "", "k", "M", "G")+" keys")
	}
	switch {
	case s.Spills == 1:
		fields = append(fields, "1 spill")
	case s.Spills > 1:
		fields = append(fields, fmt.Sprintf("%d spills", s.Spills))
	}
	if s.Skipped > 0 {
		fields = append(fields, fmt.Sprintf("%d skipped", s.Skipped))
	}
	return fields
}

// fit joins as many whole fields as width holds.
func fit(fields []string, width int) string {
	for n := range slices.Backward(fields) {
		if line := strings.Join(fields[:n+1], "  "); len(line) <= width {
			return line
		}
	}
	return ""
}

// clock spells seconds as m:ss or h:mm:ss.
func clock(seconds float64) string {
	s := int64(seconds + 0.5)
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

// Bytes spells a size for people.
func Bytes(n int64) string { return scaled(n, 1024, " B", " KiB", " MiB", " GiB", " TiB", " PiB") }

func scaled(n int64, base float64, units ...string) string {
	value, unit := float64(n), 0
	for ; value >= base && unit < len(units)-1; unit++ {
		value /= base
	}
	return fmt.Sprintf("%.*f%s", min(unit, 1), value, units[unit])
}
