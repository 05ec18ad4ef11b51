package flags

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/tokens"
)

// MinMemory is the smallest --memory.
const MinMemory = 64 << 20

// A setter parses a flag's value and stores it. Its error says what a good
// value looks like; the parser adds the flag and the value.
type setter func(value string) error

func on(to *bool) setter {
	return func(s string) (err error) {
		if *to, err = strconv.ParseBool(s); err != nil {
			return errors.New("takes no value")
		}
		return nil
	}
}

// text refuses an empty value, which is most often an unset shell variable.
func text[T ~string](to *T) setter {
	return func(s string) error {
		if s == "" {
			return errors.New("must not be empty")
		}
		*to = T(s)
		return nil
	}
}

func raw(to *[]byte) setter {
	return func(s string) error {
		*to = []byte(s)
		return nil
	}
}

func list(to *[]string) setter {
	return func(s string) error {
		*to = append(*to, s)
		return nil
	}
}

func atLeast(least int, to *int) setter {
	return func(s string) (err error) {
		if *to, err = strconv.Atoi(s); err != nil || *to < least {
			return fmt.Errorf("must be a whole number from %d up", least)
		}
		return nil
	}
}

func optional(to **int64) setter {
	return func(s string) error {
		n, err := strconv.ParseInt(s, 10, 64)
		if err != nil {
			return errors.New("must be a whole number")
		}
		*to = &n
		return nil
	}
}

func ngram(least, most *int) setter {
	return func(s string) (err error) {
		*least, *most, err = tokens.ParseNgram(s)
		return err
	}
}

func shard(part, parts *int) setter {
	return func(s string) error {
		i, n, _ := strings.Cut(s, "/")
		if atLeast(0, part)(i) != nil || atLeast(1, parts)(n) != nil || *part >= *parts {
			return errors.New("must be I/N with I from 0 to N-1, such as 0/4")
		}
		return nil
	}
}

func duration(to *time.Duration) setter {
	return func(s string) (err error) {
		if *to, err = time.ParseDuration(s); err != nil || *to <= 0 {
			return errors.New("must be a time such as 30s or 5m")
		}
		return nil
	}
}

func delimiters(to *string) setter {
	return func(s string) (err error) {
		*to, err = tokens.ParseDelimiters(s)
		return err
	}
}

func size(to *int) setter {
	return func(s string) error {
		n, ok := parseSize(s)
		if !ok || n > math.MaxInt {
			return errors.New("must be a size from 1 up, such as 4096, 64K or 1M")
		}
		*to = int(n)
		return nil
	}
}

func memory(to *int64) setter {
	return func(s string) error {
		n, ok := parseSize(s)
		if share, isShare := strings.CutSuffix(s, "%"); isShare {
			machine := mr.MachineMemory()
			n, ok = scale(share, float64(machine))
			n /= 100
			ok = ok && n <= machine
		}
		switch {
		case !ok:
			return errors.New("must be a size such as 512M, 8G or 50%")
		case n < MinMemory:
			return fmt.Errorf("must be at least %dM", MinMemory>>20)
		}
		*to = n
		return nil
	}
}

// parseSize reads a positive number of bytes. K, KB and KiB all mean 1024, in
// either case, and so on up to P.
func parseSize(s string) (int64, bool) {
	number := strings.TrimRight(s, "BKMGTPIbkmgtpi")
	unit := strings.ToUpper(s[len(number):])
	if unit == "" || unit == "B" {
		return scale(number, 1)
	}
	power := strings.IndexByte("KMGTP", unit[0]) + 1
	if rest := unit[1:]; power == 0 || rest != "" && rest != "B" && rest != "IB" {
		return 0, false
	}
	return scale(number, math.Pow(1024, float64(power)))
}

// scale multiplies a decimal number by unit, if that gives a positive int64.
func scale(number string, unit float64) (int64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n *= unit; err == nil && n >= 1 && n < math.MaxInt64 {
		return int64(n), true
	}
	return 0, false
}
