package csv

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// sample is the first records, read with one delimiter.
type sample struct {
	table.Sample
	delimiter byte
	ends      []int  // of each record in the text
	quoted    []bool // whether its first cell is
	header    int    // which of them that is
}

// sepLine is how a file tells Excel its delimiter.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t|])"?[,;\t]*[\r\n]`)

// readHeader finds the delimiter and the header, and takes all up to the header's end from text.
func readHeader(ctx context.Context, task *table.Task, text *scan.Stream, usual byte) (*pieces, error) {
	const headBytes = 64 << 10
	enough := func() bool {
		return text.Ended || len(text.Text) >= headBytes && hasLines(text.Text, 3) ||
			hasLines(text.Text, 2*table.SampleRecords)
	}
	if _, err := text.FillUntil(ctx, enough); err != nil {
		return nil, err
	}
	head := text.Text[:min(len(text.Text), headBytes)]
	if err := checkNotBinary(head); err != nil {
		return nil, err
	}
	if bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) {
		text.LineEnd = '\r'
	}
	delimiters := []byte{usual, ',' + '\t' - usual, ';'}
	if match := sepLine.FindSubmatch(head[:min(len(head), 4096)]); match != nil {
		delimiters = []byte{match[1][0]}
		text.Skip(len(match[0]))
	}
	best, err := bestSample(ctx, task, text, delimiters)
	if err != nil {
		return nil, err
	}
	names := best.Records[best.header]
	if best.hasRowNames(task, best.header) {
		names = slices.Concat([]string{""}, names)
	}
	columns, err := task.BindHeader(best.Sample, best.header, names)
	if task.HasHeader() {
		text.Skip(best.ends[best.header])
	}
	return &pieces{
		Stream: text, delimiter: best.delimiter, width: len(names), skipEmpty: task.SkipEmpty, footer: columns.Footer,
	}, err
}

// checkNotBinary names the header to send with a file that was taken for CSV by mistake.
func checkNotBinary(text []byte) error {
	for _, kind := range []struct{ start, name, header string }{
		{"PAR1\x15", "a Parquet file", "Content-Type: application/vnd.apache.parquet"},
		{"PK\x03\x04", "a workbook", "Content-Type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
		{"\x1f\x8b", "compressed", "Content-Encoding: gzip"},
		{"\x28\xb5\x2f\xfd", "compressed", "Content-Encoding: zstd"},
	} {
		if bytes.HasPrefix(text, []byte(kind.start)) {
			return model.Errorf(model.Malformed, "the body is not CSV but %s; send it with %q", kind.name, kind.header)
		}
	}
	return nil
}

// hasLines reports whether at least so many lines that are not empty end in text.
func hasLines(text []byte, count int) bool {
	for range count {
		text = bytes.TrimLeft(text, "\r\n")
		at := bytes.IndexAny(text, "\r\n")
		if at < 0 {
			return false
		}
		text = text[at:]
	}
	return true
}

// bestSample returns a sample in the right dialect, with at least one record.
func bestSample(ctx context.Context, task *table.Task, text *scan.Stream, delimiters []byte) (*sample, error) {
	p := parsers.Get().(*parser)
	defer p.Close()
	if task.Model != nil && task.HasHeader() { // the usual file: its first line plainly is the header
		for _, delimiter := range delimiters {
			s, err := p.scanner.sample(ctx, text, delimiter, 3)
			if err != nil || len(s.Records) > 0 && plainlyNames(task.Model, s.Records[0]) {
				return s, err
			}
		}
	}
	var best *sample
	var bestRank []int
	for _, delimiter := range delimiters {
		s, err := p.scanner.sample(ctx, text, delimiter, table.SampleRecords)
		if err != nil {
			return nil, err
		} else if len(s.Records) == 0 {
			continue
		}
		header, known := task.FindHeader(s.Records)
		if !s.hasRowNames(task, 0) {
			s.header = header
		}
		if rank := s.rank(known); slices.Compare(rank, bestRank) > 0 {
			best, bestRank = s, rank
		}
	}
	switch {
	case best != nil:
		return best, nil
	case !text.Ended:
		return nil, model.Errorf(model.TooLarge,
			"no header ends within the limit of %d bytes; look for a quote that is never closed", table.MaxRecordBytes)
	}
	return nil, model.Errorf(model.Malformed,
		"the body has no header, or a quote in it is never closed; begin with a line of column names")
}

func plainlyNames(m table.Model, record []string) bool {
	return len(record) > 1 && table.CountKnown(m, record) >= min(2, m.Nodes())
}

// rank orders readings of one text: by the names that the header gets right,
// then by how many records it splits evenly. In a tie a comma loses, since it
// is the likeliest to stand within cells.
func (s *sample) rank(known int) []int {
	width, even := table.CommonWidth(s.Records[s.header:])
	if width == 1 || len(s.Records[s.header]) == 1 {
		return []int{known, 0, 0}
	} else if s.delimiter == ',' {
		return []int{known, even, 0}
	}
	return []int{known, even, 1}
}

// sample reads up to count whole records that hold something.
func (s *scanner) sample(ctx context.Context, text *scan.Stream, delimiter byte, count int) (*sample, error) {
	for size := 4096; ; size *= 4 {
		head := text.Text[:min(size, len(text.Text))]
		all := len(head) == len(text.Text)
		s.mark(head, delimiter)
		if err := s.locate(ctx, head[:s.wholeRecords(len(head), all && text.Ended)]); err != nil {
			return nil, err
		}
		if all || len(s.lineEnds) >= 2*count {
			if found := s.listRecords(text.Chunk, delimiter, count); all || len(found.Records) == count {
				return found, nil
			}
		}
	}
}

func (s *scanner) listRecords(text scan.Chunk, delimiter byte, count int) *sample {
	found, first := &sample{delimiter: delimiter}, 0
	for _, end := range s.lineEnds {
		start, width := int(s.bounds[first]+1), s.width(first, end)
		if !isEmpty(s.text[start:end], delimiter) {
			cells := make([]string, min(width, table.MaxColumns+1))
			for i := range cells {
				cells[i] = string(unquote(s.cell(first + i)))
			}
			found.Records = append(found.Records, cells)
			found.Lines = append(found.Lines, text.LineAt(start))
			found.ends = append(found.ends, int(end))
			found.quoted = append(found.quoted, isQuoted(s.cell(first)))
		}
		first += width
		if len(found.Records) == count || len(found.Records) > 0 && first > table.MaxColumns {
			break
		}
	}
	return found
}

// hasRowNames reports whether the rows below a header begin with a name for which it
// has no cell, as R's write.table leaves them: quoted, or else numbered from 1.
func (s *sample) hasRowNames(task *table.Task, header int) bool {
	names, rows := s.Records[header], s.Records[header+1:]
	rows = rows[:min(2, len(rows))]
	unlike := func(row []string) bool { return len(row) != len(names)+1 || row[len(names)] == "" }
	if !task.HasHeader() || len(rows) == 0 || slices.ContainsFunc(rows, unlike) {
		return false
	}
	m := task.Model
	quoted := s.quoted[header] && s.quoted[header+1]
	switch {
	case len(rows) == 2 && rows[0][0] == "1" && rows[1][0] == "2":
		return quoted || m == nil || !m.HasState(names[0], "1")
	case !quoted || len(rows) == 2 && rows[0][0] == rows[1][0]:
		return false
	case m == nil: // a quoted title above a quoted header of two columns looks the same
		return len(names) > 1 || strings.Trim(rows[0][0], "0123456789") == ""
	}
	return table.CountKnown(m, names) > 0 && table.CountKnown(m, rows[0]) < 2 && !m.HasState(names[0], rows[0][0])
}
