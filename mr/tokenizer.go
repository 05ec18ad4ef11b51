package mr

import (
	"context"
	"errors"
	"math"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/mr/tokens"
)

// Tokenizers lets a [Mapper], or any other code, find the keys that Job.Tokens would.
type Tokenizers struct {
	plan *tokenize.Plan
}

// NewTokenizers checks and compiles the options. The result is safe for concurrent use.
func NewTokenizers(o tokens.Options) (*Tokenizers, error) {
	o.Record = "" // each text is one record
	if err := o.Validate(input.Options{Field: "text"}); err != nil {
		return nil, err
	}
	k, err := kernel.Default()
	if err != nil {
		return nil, err
	}
	plan, err := tokenize.NewPlan(tokenize.Config{Tokens: o, HasFields: true, MaxKey: maxKey, Kernel: k})
	if err != nil {
		return nil, err
	}
	return &Tokenizers{plan}, nil
}

// A Tokenizer serves one goroutine. Its memory is the caller's, outside any Job.Memory.
type Tokenizer struct {
	mapper *tokenize.Mapper
	visit  keyVisitor
	batch  record.Batch
}

// New returns a Tokenizer. Call it once for each worker, as in Job.NewMapper.
func (all *Tokenizers) New() *Tokenizer {
	t := &Tokenizer{batch: record.Batch{Source: "text", Ends: []uint32{0}, Rows: []uint32{0}, Offsets: []int64{0}}}
	t.mapper = all.plan.NewMapper(&t.visit, memory.NewBudget(math.MaxInt64/2, 1))
	return t
}

// Keys gives visit each key of a text, which is taken as the value of a field is.
// Single tokens come in order. A key is read-only, and valid during the call.
func (t *Tokenizer) Keys(text []byte, visit func(key []byte)) error {
	if len(text) >= math.MaxInt32 {
		return errors.New("a text to tokenize must be shorter than 2 GiB")
	}
	t.visit, t.batch.Ends[0] = visit, uint32(len(text))
	t.batch.Text = append(append(t.batch.Text[:0], text...), '\n')
	return t.mapper.Map(context.Background(), &t.batch)
}

type keyVisitor func(key []byte)

func (visit *keyVisitor) Count(text []byte, spans []kernel.Span) error {
	for _, s := range spans {
		(*visit)(text[s.Start:s.End:s.End])
	}
	return nil
}

func (visit *keyVisitor) Add(text []byte, spans []kernel.Span, _ []int64) error {
	return visit.Count(text, spans)
}
