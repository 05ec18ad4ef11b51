package mr

import (
	"context"
	"math"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/spill"
)

const (
	// A worker reports its keys to the pruner when it has made so many.
	reportStep = 1 << 13
	// The dictionary's growth is judged after every growthStep keys, once it has 1/growthShare of its room.
	growthStep  = 1 << 16
	growthShare = 24
	// A pass is given up only while the input is between so many times what has been read.
	// Earlier, too little is known of the rest. Later, too much would be lost.
	minRestartScale, maxRestartScale = 2, 16
	// entryMemory is about the most that the dictionary takes for a key beside its bytes.
	entryMemory = 28
)

// A gauge stands before a worker's combiner. It watches the keys go by, and gives them to the sieve once there is one.
type gauge struct {
	pruner     *pruner
	ctx        context.Context
	combiner   *dict.Combiner
	next       tokenize.Sink // the combiner, or the filter before it
	unreported int64
	isSieved   bool
}

func (g *gauge) Count(text []byte, spans []kernel.Span) error { return g.Add(text, spans, nil) }

func (g *gauge) Add(text []byte, spans []kernel.Span, values []int64) error {
	g.unreported += int64(len(spans))
	if s := g.pruner.sieve.Load(); s != nil && !g.isSieved {
		g.next, g.isSieved = s.Filter(g.next), true
	}
	if g.unreported >= reportStep {
		if err := g.report(spans[len(spans)/2]); err != nil {
			return err
		}
	}
	return g.next.Add(text, spans, values)
}

func (g *gauge) report(sample kernel.Span) error {
	p, n := g.pruner, g.unreported
	g.unreported = 0
	p.samples.Add(1)
	p.sampledBytes.Add(int64(sample.End - sample.Start))
	if p.keys.Add(n)%growthStep >= n || !p.judging.TryLock() {
		return nil
	}
	defer p.judging.Unlock()
	switch {
	case !g.isSieved:
		return p.judgeGrowth(g.ctx, g.combiner)
	case p.policy() == absorbPairs:
		return p.judgeSieve(g.ctx, g.combiner)
	}
	return nil
}

// scale is how many times what has been read the input is, or zero if that is unknown.
func (p *pruner) scale() float64 {
	read, total := p.set.Meter.Progress()
	return float64(total) / float64(max(read, 1))
}

// dictionarySize estimates how much memory the dictionary takes now and, without spills, at the end. By Heaps' law
// a vocabulary grows as a power of the text, and the share of distinct keys is a low estimate of that power.
func (p *pruner) dictionarySize() (now, final float64) {
	distinct := float64(p.result.dictionary.Len())
	now = distinct * float64(entryMemory+p.sampledBytes.Load()/p.samples.Load())
	return now, now * math.Pow(p.scale(), min(distinct/float64(p.keys.Load()), 1))
}

// judgeGrowth starts the sieve early if the dictionary is bound to fill up. That
// spares the work of filling it, and leaves its memory for the sketch.
func (p *pruner) judgeGrowth(ctx context.Context, own *dict.Combiner) error {
	policy := p.policy()
	if policy == spillPairs && p.aside > 0 {
		p.setAside(0)
	}
	size, final := p.dictionarySize()
	if policy != startSieve || size < float64(p.room/growthShare) {
		return nil
	}
	// The most frequent keys stay in the combiners, where the choice of candidates would miss them.
	if size >= 2*p.drained {
		p.drained = size
		if err := own.Drain(); err != nil {
			return err
		}
	}
	if final < float64(p.room) || p.policy() != startSieve {
		return nil
	}
	free := min(p.result.resources.pool.Free()+p.aside, p.room)
	p.setAside(max(p.aside, min(free/4*3, free-int64(p.result.resources.maxKey)-2*memory.HugePage)))
	p.mu.Lock()
	p.memory = p.aside
	p.mu.Unlock()
	return p.result.dictionary.Empty(func(pairs spill.Parts) error { return p.spill(ctx, pairs) })
}

// judgeSieve abandons a first pass whose input has turned from new keys to others that repeat.
// To start again and spill the few new ones then costs less than to read all of it twice.
func (p *pruner) judgeSieve(ctx context.Context, own *dict.Combiner) error {
	s, scale := p.sieve.Load(), p.scale()
	isSpillCheap := s.Review(p.keys.Load(), p.result.dictionary.Len(), scale)
	if !isSpillCheap || p.want.Top == 0 || scale < minRestartScale || scale > maxRestartScale {
		return nil
	}
	if err := own.Drain(); err != nil {
		return err
	}
	return p.result.dictionary.Empty(func(pairs spill.Parts) error {
		if err := s.Absorb(ctx, pairs); err != nil || !s.HasRival() {
			return err
		}
		return errAbandoned
	})
}
