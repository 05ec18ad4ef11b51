// Package tokenize is the map step: it turns batches of text into keys.
//
// A batch is worked in pieces that fit the cache, each cut where no token can
// cross. A piece goes through the stages that the options ask for:
//
//	text:   validate → column → normalize → tokenize
//	tokens: lower → filter → markers → key limit → n-gram → only → doc-freq → group → sink
//
// Text stages rewrite bytes. Token stages pass on chunks, which are spans into
// a text, so a token is copied only by a stage that must change or join it.
// Each stage knows only the next, and a combination of options is a chain.
//
// Tokenizers are bit-mask logic over ASCII. Other characters join that logic
// by being overwritten, in a copy, with bytes of the same width that name their
// class (see runeTable), and the Unicode libraries see only what that cannot
// express.
package tokenize

import (
	"sync"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
)

// A Sink takes keys. Spans ascend by Start and may overlap; it keeps neither
// them nor the text.
type Sink interface {
	// Count adds 1 to each key.
	Count(text []byte, spans []kernel.Span) error
	// Add adds values[i] to the key spans[i].
	Add(text []byte, spans []kernel.Span, values []int64) error
}

// Config describes the map step of a job.
type Config struct {
	Tokens tokens.Options
	// HasFields says that all batches are values, and Grouped that they have Groups.
	HasFields, Grouped bool
	// SkipBad drops the lines and values that are malformed, and reports each to Skip.
	SkipBad bool
	// MaxKey is the most bytes in a key.
	MaxKey int
	Kernel kernel.Kernel
	// Skip must be safe for concurrent use.
	Skip func(error)
	// WholeLines cuts at line ends only, for a job that reads with [EachRecord].
	WholeLines bool
	// Only, if set, chooses the keys that are counted.
	Only Selector
}

// A Plan is what the workers of a job share. It is safe for concurrent use, and
// is the job's [record.Cutter].
type Plan struct {
	config      Config
	least, most int // tokens in a key

	grammar grammar
	// pieceCut finds the places that no token crosses. batchCut is the same,
	// or only line ends where something must see a whole line.
	pieceCut, batchCut cutter

	form   *normalForm // nil without Normalize
	lowers *runeTable  // nil without Lower
	stop   *stopSet    // nil without Stopwords

	carriers sync.Pool       // of *Mapper, for Carry
	budget   memory.Reserver // that they reserve from
}

// A grammar says what a token is.
type grammar struct {
	cut          cutter
	newTokenizer func(*Mapper) tokenizer
	// wholeLines says that a line is searched whole.
	wholeLines bool
	// holdsUncut says that a stretch without a cut may be many tokens, and so is
	// tokenized however long it is.
	holdsUncut bool
	// classes is set for words, some of whose boundaries are no cuts.
	classes *runeTable
}

// A tokenizer yields the tokens of a piece in order. The spans belong to yield
// until it returns. A piece longer than pieceLen has no cut inside.
type tokenizer interface {
	Scan(piece []byte, yield func([]kernel.Span) error) error
}

// NewPlan compiles c, whose Tokens must be valid.
func NewPlan(c Config) (*Plan, error) {
	// What other options imply is spelled out, so that the stages need not ask again.
	if c.Tokens.HoldsLineEnds() {
		c.Tokens.Record = tokens.File
	}
	c.Tokens.Phrases = c.Tokens.Phrases && c.Tokens.Kind != tokens.Whole
	if c.Tokens.ColumnsAreTokens() {
		c.Tokens.Kind = tokens.Lines
	}
	o := c.Tokens
	g, err := newGrammar(c)
	if err != nil {
		return nil, err
	}
	p := &Plan{config: c, grammar: g, pieceCut: g.cut}
	p.least, p.most = o.Ngrams()
	if o.Normalize != "" {
		p.form = newNormalForm(o.Normalize)
		p.pieceCut = p.form.before(g.cut)
	}
	if !p.needsWholeLines() || g.cut.spansLines {
		p.batchCut = p.pieceCut
	}
	if o.Lower {
		p.lowers = newLowerTable()
	}
	if len(o.Stopwords) > 0 {
		p.stop = newStopSet(o.StopTokens())
	}
	return p, nil
}

func newGrammar(c Config) (grammar, error) {
	k, o := c.Kernel, c.Tokens
	switch {
	case o.Kind == tokens.Lines:
		return grammar{newTokenizer: func(*Mapper) tokenizer { return newLineTokenizer(k) }}, nil
	case o.Regexp != "":
		return regexpGrammar(k, o)
	case o.NewTokenizer != nil:
		return customGrammar(o.NewTokenizer), nil
	case o.Dictionary != nil:
		return dictionaryGrammar(k, o.Dictionary.Lexicon()), nil
	case o.Kind == tokens.Whole:
		return wholeGrammar(), nil
	case o.HoldsLineEnds():
		return gptGrammar(k, o.Kind), nil
	case o.Delimiters != "" && len(o.AllColumns()) == 0:
		return delimiterGrammar(k, o.Delimiters), nil
	case o.Kind == tokens.Words:
		return wordGrammar(k), nil
	case o.Kind == tokens.Letters:
		return letterGrammar(k), nil
	case o.Kind == tokens.Chars:
		return charGrammar(k), nil
	}
	return spaceGrammar(k), nil
}

// needsWholeLines reports whether a line must reach one worker in one batch.
func (p *Plan) needsWholeLines() bool {
	o := p.config.Tokens
	return p.grammar.wholeLines || p.config.WholeLines || len(o.AllColumns()) > 0 ||
		o.Markers && o.Record != tokens.File ||
		// Damage must not leave half a record counted.
		p.config.SkipBad && (o.NeedsUTF8() || o.DocFreq && o.Record != tokens.File)
}

// tracksRecords reports whether a stage must know which record a token is in.
func (p *Plan) tracksRecords() bool {
	return p.most > 1 || p.config.Tokens.DocFreq || p.config.Tokens.Markers
}

// wholeFiles reports whether a record's state lasts from batch to batch.
func (p *Plan) wholeFiles() bool {
	return (p.config.Tokens.DocFreq || p.config.Tokens.Markers) && p.config.Tokens.Record == tokens.File
}

// dividesLines reports whether a line is a record whose state may last from batch to batch.
func (p *Plan) dividesLines() bool {
	return p.config.Tokens.DocFreq && !p.wholeFiles() && !p.config.HasFields && p.batchCut.within != nil
}

// carries reports whether an n-gram can start in one batch and end in another worker's.
func (p *Plan) carries() bool {
	return p.most > 1 && !p.config.HasFields && !p.wholeFiles() && !p.dividesLines() &&
		(p.config.Tokens.Record == tokens.File || p.batchCut.within != nil)
}

// Cutting says how plain text may be divided. Its Carry reserves memory from budget.
func (p *Plan) Cutting(budget memory.Reserver) record.Cutting {
	p.budget = budget
	c := record.Cutting{
		Cutter: p, Carries: p.carries(), WholeFiles: p.wholeFiles(), PinLines: p.dividesLines(), SpansLines: p.pieceCut.spansLines,
	}
	o := p.config.Tokens
	lineIsToken := o.Kind == tokens.Lines && len(o.AllColumns()) == 0 && !p.config.WholeLines
	// A token that the reader drops could not end its phrase.
	mustSeeDropped := o.Phrases && o.MaxLength > 0
	if (!p.needsWholeLines() || lineIsToken) && !p.grammar.holdsUncut && !mustSeeDropped {
		c.MaxUncut = p.maxStretch() + cutContext
	}
	return c
}

// Footprint is the most that a worker holds without a lease.
func (p *Plan) Footprint() int64 {
	const base, stage = 96 << 10, 192 << 10
	o := p.config.Tokens
	stages := one(o.Kind != "" && o.Kind != tokens.Space || p.grammar.wholeLines || p.config.WholeLines) +
		3*one(o.Dictionary != nil) + one(o.Markers) + one(o.Phrases) + one(o.Normalize == tokens.Fold) +
		one(len(o.AllColumns()) > 0) + one(p.form != nil) + one(o.Lower) + one(p.most > 1) + one(o.DocFreq) + one(p.config.Grouped)
	if p.carries() {
		return 2 * int64(base+stages*stage) // the worker may run Carry as well
	}
	return int64(base + stages*stage)
}
