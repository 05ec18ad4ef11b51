package answer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

type visitor func(key []byte, count int64) error

type row struct {
	Key   string `json:"key" parquet:"key"`
	Count int64  `json:"count" parquet:"count"`
}

// read passes each pair of an output to visit. Keys must be UTF-8, and in CSV
// must not start with an apostrophe, which is taken for the guard of a formula.
func read(output Output, format string, visit visitor) error {
	stream := io.NewSectionReader(output, 0, output.Size())
	parse := func(key, digits []byte) error {
		count, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil {
			return err
		}
		return visit(key, count)
	}
	switch format {
	case "tsv", "space":
		separator := map[string]byte{"tsv": '\t', "space": ' '}[format]
		return eachLine(stream, func(line []byte) error {
			at := bytes.LastIndexByte(line, separator)
			if at < 0 {
				return fmt.Errorf("line %.60q has no count", line)
			}
			return parse(line[:at], line[at+1:])
		})
	case "uniq":
		return eachLine(stream, func(line []byte) error {
			digits, key, _ := bytes.Cut(bytes.TrimLeft(line, " "), []byte(" "))
			return parse(key, digits)
		})
	case "jsonl":
		return eachLine(stream, func(line []byte) error {
			var r row
			if err := json.Unmarshal(line, &r); err != nil {
				return err
			}
			return visit([]byte(r.Key), r.Count)
		})
	case "csv":
		return readCSV(stream, parse)
	case "parquet":
		return readParquet(output, visit)
	}
	return fmt.Errorf("cannot read format %q", format)
}

func eachLine(r io.Reader, visit func([]byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 32<<20)
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

func readCSV(r io.Reader, visit func(key, digits []byte) error) error {
	records := csv.NewReader(r)
	records.FieldsPerRecord = 2
	for header := true; ; header = false {
		record, err := records.Read()
		if err == io.EOF {
			return nil
		}
		if err == nil && !header {
			err = visit(bytes.TrimPrefix([]byte(record[0]), []byte("'")), []byte(record[1]))
		}
		if err != nil {
			return err
		}
	}
}

func readParquet(output Output, visit visitor) error {
	file, err := parquet.OpenFile(output, output.Size())
	if err != nil {
		return err
	}
	reader := parquet.NewGenericReader[row](file)
	defer reader.Close()
	rows := make([]row, 1024)
	for {
		n, err := reader.Read(rows)
		for _, r := range rows[:n] {
			if err := visit([]byte(r.Key), r.Count); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
