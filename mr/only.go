package mr

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/sieve"
	"example.com/wordcount/mr/internal/tokenize"
	"example.com/wordcount/mr/tokens"
)

// A phraseList is Job.Only as keys. The job makes the n-grams of all its lengths, and counts those that it holds.
type phraseList struct {
	*sieve.Set
	least, most int // tokens in a phrase
	// tokenless counts the lines that are not blank and yet have no token.
	tokenless, firstTokenless int

	key    []byte // of the line that is being read
	tokens int
}

func (j Job) hasOnly() bool { return j.Only.Path != "" || j.Only.Reader != nil }

// validateKeys checks the tokens. Under Only, the list sets the lengths of n-grams.
func (j Job) validateKeys() error {
	keys := j.Tokens
	switch {
	case !j.hasOnly():
	case j.NewMapper != nil || j.Reduce != nil:
		return errors.New("Job.Only counts phrases, so it excludes a mapper and a reducer")
	case keys.NgramMin != 0 || keys.NgramMax != 0:
		return errors.New("Tokens.NgramMax has no meaning with Job.Only, where each phrase has its own length")
	default:
		keys.Phrases = false
	}
	return keys.Validate(j.Input)
}

// loadOnly reads the list, and changes c so that it makes the list's keys and no others.
func (r *run) loadOnly(ctx context.Context, c *tokenize.Config, res resources) (err error) {
	// The mappers are not planned yet, and the dictionary must hold at least the longest key.
	const mapperFootprint = 2 << 20
	limit := res.pool.Limit()
	room := limit - res.planMap(r.job, mapperFootprint).fixed - max(limit/8, int64(res.maxKey)+2*memory.HugePage)
	l := &phraseList{least: tokens.MaxNgram}
	if l.Set, err = sieve.NewSet(r.kernel.NewHasher(), room); err != nil {
		return err
	}
	r.only = l
	if err = l.read(ctx, r.job, *c, memory.NewBudget(limit-room, 1)); err == nil {
		err = l.Seal()
	}
	if err == nil && l.Len() == 0 {
		err = errors.New("the list has no phrase")
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("%q: Job.Only: %w", r.job.Only.Path, err)
	}
	if l.tokenless > 0 {
		r.say(fmt.Sprintf("%q: passed over the lines that have no token: %d, the first being line %d", r.job.Only.Path, l.tokenless, l.firstTokenless))
	}
	if r.job.Store != "" {
		r.job.onlyDigest = l.digest()
	}
	c.Tokens.NgramMin, c.Tokens.NgramMax, c.Tokens.Phrases = l.least, l.most, c.Tokens.Phrases && l.most > 1
	c.Only = func(dst []uint16, text []byte, spans []kernel.Span) []uint16 {
		r.madeKeys.Set()
		return l.Select(dst, text, spans)
	}
	return nil
}

// phraseTokens is how a line of the list becomes tokens: as the text that a job takes from its input does.
func phraseTokens(j Job) tokens.Options {
	o := j.Tokens
	if o.ColumnsAreTokens() || j.Input.Counts {
		o.Kind = tokens.Lines
	}
	if len(o.AllColumns()) > 0 {
		o.Delimiters = ""
	}
	o.Column, o.Columns, o.Record = 0, nil, ""
	o.Phrases, o.Markers, o.DocFreq = false, false, false
	return o
}

func (l *phraseList) read(ctx context.Context, j Job, c tokenize.Config, budget *memory.Budget) error {
	plan, err := tokenize.NewPlan(tokenize.Config{Tokens: phraseTokens(j), HasFields: true, MaxKey: c.MaxKey, Kernel: c.Kernel})
	if err != nil {
		return err
	}
	mapper := plan.NewMapper(l, budget)
	defer mapper.Close()
	list := openList(ctx, j.Only)
	defer list.Close()
	lines := bufio.NewScanner(transform.NewReader(list, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), c.MaxKey+len("\r\n"))
	lines.Split(record.ScanLines)

	batch := record.Batch{Source: j.Only.Path, Ends: []uint32{0}, Rows: []uint32{0}, Columns: []uint16{0}, Offsets: []int64{0}}
	needsUTF8 := j.Tokens.NeedsUTF8() || j.Input.Encoding != ""
	number := 1
	for ; lines.Scan() && lines.Err() == nil; number++ {
		line := lines.Bytes()
		if len(line) == 0 {
			continue
		} else if needsUTF8 && !utf8.Valid(line) {
			return fmt.Errorf("line %d is not UTF-8, so it can match nothing; convert the list", number)
		}
		batch.Text, batch.Ends[0], batch.Offsets[0] = append(append(batch.Text[:0], line...), '\n'), uint32(len(line)), int64(number)
		l.key, l.tokens = l.key[:0], 0
		if err := mapper.Map(ctx, &batch); err != nil {
			return err
		}
		if err := l.endLine(line, number, c.MaxKey); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongPhrase(number, c.MaxKey)
	}
	return lines.Err()
}

func errLongPhrase(line, maxKey int) error {
	return fmt.Errorf("line %d is longer than the key limit of %d bytes", line, maxKey)
}

func (l *phraseList) endLine(line []byte, number, maxKey int) error {
	switch {
	case l.tokens > tokens.MaxNgram:
		return fmt.Errorf("line %d has %d tokens, and a phrase has at most %d", number, l.tokens, tokens.MaxNgram)
	case len(l.key)-1 > maxKey:
		return errLongPhrase(number, maxKey)
	case l.tokens > 0:
		l.Set.Add(l.key[1:])
		l.least, l.most = min(l.least, l.tokens), max(l.most, l.tokens)
	case len(bytes.TrimSpace(line)) > 0:
		if l.tokenless++; l.tokenless == 1 {
			l.firstTokenless = number
		}
	}
	return nil
}

// openList reads through a pump, so that a list which is a silent pipe does not outlast ctx.
func openList(ctx context.Context, list input.Source) io.ReadCloser {
	if list.Reader != nil {
		return pump.New(ctx, list.Reader)
	}
	return pump.Open(ctx, list.Path)
}

// Count joins the tokens of a line as those of an n-gram are joined.
func (l *phraseList) Count(text []byte, spans []kernel.Span) error {
	for _, s := range spans {
		l.key = append(append(l.key, ' '), text[s.Start:s.End]...)
	}
	l.tokens += len(spans)
	return nil
}

func (l *phraseList) Add(text []byte, spans []kernel.Span, _ []int64) error {
	return l.Count(text, spans)
}

// digest stands for the phrases, in whatever order and spelling they were listed.
func (l *phraseList) digest() string {
	var sum uint64
	for key := range l.All() {
		sum += xxhash.Sum64(key)
	}
	return fmt.Sprintf("%d phrases, xxh64:%016x", l.Len(), sum)
}

// addZeros gives each phrase a key once the input has been read, and frees the list. With
// groups it does not, since a row for each phrase in each group would bury what was found.
func (p *mapPhase) addZeros() error {
	if p.only == nil {
		return nil
	}
	defer p.only.Close()
	if p.job.Input.By != "" {
		return nil
	}
	return p.add(func(yield func([]byte, int64) bool) {
		for key := range p.only.All() {
			if !yield(key, 0) {
				return
			}
		}
	})
}
