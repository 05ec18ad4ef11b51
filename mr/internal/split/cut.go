package split

import "io"

// A span finds its cuts through small windows, so that a claim is short however
// large the batch.

const (
	// firstWindow nearly always holds a cut; each further one is larger, up to maxWindow.
	firstWindow = 512
	maxWindow   = 128 << 10
	// cutOverlap is how much two windows share, so that a cut at their seam has its context.
	cutOverlap = 32
)

// nextCut returns the end of the batch that starts at from: the last cut within
// about size bytes, else the first one after. If there is none within MaxUncut,
// it starts dropping instead.
func (s *span) nextCut(w *Worker, from, end, size int64) (int64, error) {
	target := from + size
	if target >= end {
		return end, nil
	}
	if size >= maxWindow {
		// Ends on a grid keep batches from sharing huge pages and blocks of the disk.
		if aligned := (target + size/8) / size * size; aligned <= target+maxWindow && aligned < end {
			target = aligned
		}
	}
	if cut, err := s.cutBefore(w, from, target); cut > 0 || err != nil {
		return cut, err
	}
	return s.cutAfter(w, from, target, end)
}

// cutBefore returns the last cut between from and target, or zero.
func (s *span) cutBefore(w *Worker, from, target int64) (int64, error) {
	if m, lo := s.file.mapping, target-firstWindow; m != nil && lo >= from {
		// Touching the mapping, unlike a read, keeps the system reading ahead in huge pages.
		if cut := s.cutter.Cut(m.data[lo:target]); cut > 0 {
			return lo + int64(cut), nil
		}
		m.drop(lo, target)
	}
	for hi, n := target, int64(firstWindow); hi > from; hi, n = hi-n, min(8*n, maxWindow) {
		lo := max(from, hi-n)
		text, err := s.window(w, lo, min(hi+cutOverlap, target))
		if err != nil {
			return 0, err
		}
		if cut := s.cutter.Cut(text); cut > 0 {
			return lo + int64(cut), nil
		}
	}
	return 0, nil
}

// cutAfter returns an early cut after target, for a batch that starts at from.
func (s *span) cutAfter(w *Worker, from, target, end int64) (int64, error) {
	for hi, n := target, min(target-from, firstWindow); ; n = min(2*n, maxWindow) {
		lo := max(from, hi-cutOverlap)
		hi = min(hi+n, end)
		text, err := s.window(w, lo, hi)
		if err != nil {
			return 0, err
		}
		switch cut, uncut := s.cutter.Cut(text), hi-from; {
		case cut > 0:
			return lo + int64(cut), nil
		case hi == end:
			return end, nil
		case s.cutter.yields && uncut > longLine:
			s.cutter = w.reader.config.cuttingWithinLines()
			return s.nextCut(w, from, end, target-from)
		case s.cutter.maxUncut > 0 && uncut > int64(s.cutter.maxUncut):
			return s.overlong(w, from, hi)
		case uncut > bufferSize:
			// Paying on the way ends the search as soon as the record cannot fit.
			if err := w.buffer.charge(uncut); err != nil {
				rest := io.NewSectionReader(s.file.handle, hi, end-hi)
				return 0, located(s.name, from, w.buffer.refusal(err, uncut, rest, s.cutter))
			}
		}
	}
}

// overlong judges a stretch in which no window had a cut.
func (s *span) overlong(w *Worker, from, to int64) (int64, error) {
	head, err := s.load(w, from, to)
	if err != nil {
		return 0, err
	}
	if cut := s.cutter.Cut(head); cut > 0 {
		return from + int64(cut), nil
	}
	if err := s.cutter.Overlong(head); err != nil {
		return 0, located(s.name, from, err)
	}
	s.dropping = true
	s.offset = max(from, to-ResumeOverlap)
	return s.offset, nil
}

// drop passes one window of a token that is too long.
func (s *span) drop(w *Worker) error {
	to := min(s.offset+maxWindow, s.end)
	text, err := s.window(w, s.offset, to)
	if err != nil {
		return err
	}
	switch i, err := s.cutter.Resume(text); {
	case err != nil:
		return located(s.name, s.offset, err)
	case i >= 0:
		to, s.dropping = s.offset+int64(i), false
	case to == s.end:
		s.dropping = false
	default:
		to -= ResumeOverlap
	}
	s.offset = to
	return nil
}
