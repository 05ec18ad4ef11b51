package tokenize

import (
	"context"
	"slices"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
)

// A Mapper is one worker's chain of stages.
type Mapper struct {
	plan    *Plan
	memory  memory.Reserver
	buffers []*buffer
	// isLookBack says that the Mapper serves Carry, and counts and reports nothing.
	isLookBack bool

	column     *columnPicker
	normalizer *normalizer
	tokenizer  tokenizer
	yield      func([]kernel.Span) error // m.putSpans, bound once
	first      stage
	ngrams     *ngramJoiner
	marker     *marker
	placer     *placer
	seen       *keySet

	ctx   context.Context
	batch *record.Batch
	at    int           // where the current piece starts in the batch
	piece []byte        // what the tokenizer is scanning, and up to slack bytes after it
	tiny  [wordLen]byte // pads a piece that is shorter than wordLen

	record          int64  // number of the current record
	inRecord        bool   // it goes on in this worker's next batch
	source          string // of the last batch
	offset          int64  // where that ended
	linesAreRecords bool   // each line end starts a record
	firstValue      int64  // number of the batch's first value
	isTagging       bool   // the chunks of this batch have tags
	lines           lineIndex
	tags            [chunkLen]int64
	spans           [chunkLen]kernel.Span // of finished keys
}

// NewMapper returns a Mapper for one goroutine. What it needs beyond the plan's
// Footprint is reserved. The sink is nil only for Carry.
func (p *Plan) NewMapper(sink Sink, from memory.Reserver) *Mapper {
	k, o := p.config.Kernel, p.config.Tokens
	m := &Mapper{plan: p, memory: from, isLookBack: sink == nil}
	m.tokenizer = p.grammar.newTokenizer(m)
	m.yield, m.lines.kernel = m.putSpans, k

	// The stages are linked from the last to the first.
	next := (&deliverer{mapper: m, sink: sink}).put
	if m.isLookBack {
		next = func(chunk) error { return nil }
	}
	if o.DocFreq && !m.isLookBack {
		m.seen = newKeySet(m)
		next = (&repeatFilter{mapper: m, next: next, others: m.seen}).put
	}
	if p.config.Only != nil && !m.isLookBack {
		next = p.config.Only.filter(next)
	}
	if p.most > 1 {
		m.ngrams = newNgramJoiner(m, next)
		next = m.ngrams.put
	}
	next = m.limitKeys(next)
	if o.Markers {
		m.marker = newMarker(m, next)
		next = m.marker.put
	}
	if o.MinLength > 0 || o.MaxLength > 0 {
		next = newLengthFilter(k, o, next).put
	}
	if p.stop != nil {
		next = p.stop.filter(next)
	}
	if o.Lower {
		next = newLowerer(m, next).put
	}
	m.first = next

	if p.form != nil {
		m.normalizer = newNormalizer(m)
	}
	if o.Phrases {
		m.placer = new(placer)
	}
	if len(o.AllColumns()) > 0 {
		m.column = newColumnPicker(m)
	}
	return m
}

// Map gives the keys of b to the sink. Errors in the text name their place.
func (m *Mapper) Map(ctx context.Context, b *record.Batch) error {
	// A text may end without a Last batch, so only a later part of it continues its record.
	if m.inRecord && (b.First || !b.IsPlain() || b.Source != m.source || b.Offset < m.offset) {
		m.endRecord()
	}
	m.source, m.offset = b.Source, b.Offset+int64(len(b.Text))
	if !m.inRecord {
		m.record++
	}
	err := m.mapBatch(ctx, b)
	m.inRecord = err == nil && b.IsPlain() && !b.Last && (m.plan.wholeFiles() || m.plan.dividesLines() && !record.EndsLine(b.Text))
	if m.marker != nil && err == nil && !m.inRecord {
		err = m.marker.finish()
	}
	if m.batch, m.piece = nil, nil; !m.inRecord { // the batch may be oversize
		m.endRecord()
	}
	return err
}

// Close gives back what the Mapper has reserved.
func (m *Mapper) Close() {
	m.batch, m.piece = nil, nil
	m.endRecord()
}

// endRecord forgets what the stages know of the record, and ends their leases.
func (m *Mapper) endRecord() {
	m.inRecord = false
	for _, b := range m.buffers {
		b.release()
	}
	if m.seen != nil {
		m.seen.reset()
	}
	if m.marker != nil {
		m.marker.reset()
	}
}

func (m *Mapper) mapBatch(ctx context.Context, b *record.Batch) error {
	m.ctx, m.batch, m.at = ctx, b, 0
	if m.ngrams != nil && !m.inRecord {
		if err := m.ngrams.load(b.Carry); err != nil {
			return err
		}
	}
	if !b.IsPlain() {
		m.isTagging = m.plan.tracksRecords() || len(b.Groups) > 0 || len(b.Amounts) > 0
		return m.mapValues()
	}
	m.isTagging = m.plan.tracksRecords()
	m.linesAreRecords = m.isTagging && m.plan.config.Tokens.Record != tokens.File
	return m.mapLines()
}

// mapText maps a stretch of the batch that starts and ends at batch cuts.
func (m *Mapper) mapText(from, to int) error {
	cut := m.plan.pieceCut
	if m.column != nil {
		cut = cutter{}
	}
	m.at = from
	// Stages read into the capacity of a piece, which must not pass the batch.
	for piece := range cut.pieces(slices.Clip(m.batch.Text)[from:to]) {
		err := context.Cause(m.ctx)
		switch {
		case err != nil:
		case m.column != nil:
			err = m.column.put(piece)
		default:
			err = m.mapPiece(piece)
		}
		if err != nil {
			return err
		}
		m.at += len(piece)
	}
	return nil
}

func (m *Mapper) mapPiece(piece []byte) error {
	p := m.plan
	if len(piece) > p.maxStretch() && !p.grammar.holdsUncut {
		// This is the splitter's check, so that the result does not depend on where batches end.
		if err := p.Overlong(piece); err != nil {
			return m.locate(err)
		}
		m.passDropped(piece)
		return nil
	}
	if m.normalizer == nil {
		return m.tokenize(piece)
	}
	normal, err := m.normalizer.apply(piece)
	if err != nil {
		return err
	}
	for piece := range p.grammar.cut.pieces(normal) {
		if err := m.tokenize(piece); err != nil {
			return err
		}
	}
	return nil
}

// normalize returns text in the normal form, if there is one. It is valid until the next call.
func (m *Mapper) normalize(text []byte) ([]byte, error) {
	if m.normalizer == nil {
		return text, nil
	}
	return m.normalizer.apply(text)
}

// setPiece makes piece the text of the chunks to come.
func (m *Mapper) setPiece(piece []byte) {
	m.piece = piece[:min(len(piece)+slack, cap(piece))]
	if len(m.piece) < wordLen {
		copy(m.tiny[:], piece)
		m.piece = m.tiny[:]
	}
}

func (m *Mapper) tokenize(piece []byte) error {
	m.setPiece(piece)
	if m.placer != nil {
		defer m.placer.endPiece(piece)
	}
	if !m.linesAreRecords {
		return m.tokenizer.Scan(piece, m.yield)
	}
	lineEnds := m.lines.build(piece)
	err := m.tokenizer.Scan(piece, m.yield)
	m.record += lineEnds
	return err
}

// passDropped ends the phrase, and the record, if a piece that is dropped does.
func (m *Mapper) passDropped(piece []byte) {
	if m.placer != nil {
		m.placer.endPiece(piece)
	}
	if m.linesAreRecords && isLineEnd(piece[len(piece)-1]) {
		m.record++
	}
}

func (m *Mapper) putSpans(all []kernel.Span) error {
	for spans := range slices.Chunk(all, chunkLen) {
		c := chunk{text: m.piece, spans: spans}
		if m.isTagging {
			c.tags = m.tags[:len(spans)]
			if m.linesAreRecords {
				m.lines.number(c.tags, spans, m.record)
			} else {
				fill(c.tags, m.record)
			}
		}
		if m.placer != nil {
			c.places = m.placer.number(m.piece, spans)
		}
		if err := m.first(c); err != nil {
			return err
		}
	}
	return nil
}
