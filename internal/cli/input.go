package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// standard is the path that stands for standard input or output.
const standard = "-"

// input is a request's body.
type input struct {
	io.ReadCloser
	media, encoding string
	path            string // for messages
	charsetFlag     string
}

var (
	encodings = map[string]string{".gz": "gzip", ".zst": "zstd"}
	rowMedia  = map[string]string{
		"csv": "text/csv", "tsv": "text/tab-separated-values", "json": "application/json",
		"ndjson": "application/x-ndjson", "jsonl": "application/x-ndjson", "parquet": "application/vnd.apache.parquet",
		"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	}
	modelFormats = []string{"json", "bif", "xmlbif", "xdsl", "net", "dne", "dsc", "uai", "dot"}
)

// splitName takes "data/Churn.CSV.gz" apart into "Churn", "csv" and "gzip".
func splitName(path string) (stem, suffix, encoding string) {
	name := filepath.Base(path)
	encoding = encodings[strings.ToLower(filepath.Ext(name))]
	if encoding != "" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	suffix = filepath.Ext(name)
	return strings.TrimSuffix(name, suffix), strings.ToLower(strings.TrimPrefix(suffix, ".")), encoding
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// nameAfter returns a model's name that resembles a file's.
func nameAfter(path string) string {
	const longest = 128
	stem, _, _ := splitName(path)
	name := strings.TrimLeft(notInNames.ReplaceAllString(stem, "_"), "._-")
	return cmp.Or(name[:min(len(name), longest)], "model")
}

// modelFormat returns the format that a flag names, or else the one that a file's suffix does.
func modelFormat(path, given, flag string) (string, error) {
	_, suffix, _ := splitName(path)
	switch {
	case path == standard:
		suffix = "json"
	case suffix == "xml":
		suffix = "xmlbif"
	}
	format := cmp.Or(given, suffix)
	if !slices.Contains(modelFormats, format) {
		return "", fmt.Errorf("%s: %q is no format of models; give %s one of %s",
			path, format, flag, strings.Join(modelFormats, ", "))
	}
	return format, nil
}

func (s *session) open(path, media, charset, charsetFlag string) (input, error) {
	in := input{media: media, path: path, charsetFlag: charsetFlag}
	if charset != "" {
		in.media = mime.FormatMediaType(media, map[string]string{"charset": charset})
	}
	if path == standard {
		if s.readStdin {
			return in, errors.New(`only one file can be "-", the standard input`)
		}
		s.readStdin = true
		in.ReadCloser, in.path = io.NopCloser(s.streams.In), "standard input"
		return in, nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return in, fmt.Errorf("%s is a directory; name a file", path)
	}
	_, _, in.encoding = splitName(path)
	file, err := os.Open(path)
	in.ReadCloser = file
	return in, err
}

// rowFlags are the argument and flags of every command that reads rows.
//
//nolint:lll // a struct tag cannot be wrapped
type rowFlags struct {
	Rows       string   `arg:"" help:"A file of rows, or - for standard input."`
	RowsFormat string   `group:"Rows" placeholder:"FORMAT" help:"csv, tsv, json, ndjson, parquet or xlsx. By default the suffix says, or else it is csv."`
	Charset    string   `group:"Rows" placeholder:"NAME" help:"Of text that is not UTF-8, such as windows-1252."`
	Weight     string   `group:"Rows" param:"rows" placeholder:"COLUMN" help:"The column of each row's weight."`
	Ignore     []string `group:"Rows" param:"rows" sep:"none" placeholder:"COLUMN" help:"Skip this column. Repeatable."`
	Sheet      string   `group:"Rows" param:"rows" placeholder:"NAME" help:"The sheet of a workbook."`
	Header     *bool    `group:"Rows" param:"rows" negatable:"" help:"Whether the first line names the columns. If not, they are V1, V2, ..."`
	Sequence   string   `group:"Rows" param:"rows" placeholder:"COLUMN" help:"The column that tells the sequences of a dynamic model apart."`
}

// request returns one that sends the rows to a path.
func (f *rowFlags) request(s *session, path string) (request, error) {
	_, suffix, _ := splitName(f.Rows)
	media, known := rowMedia[cmp.Or(f.RowsFormat, suffix)]
	if !known && f.RowsFormat != "" {
		return request{}, errors.New("--rows-format must be csv, tsv, json, ndjson, parquet or xlsx")
	}
	body, err := s.open(f.Rows, cmp.Or(media, rowMedia["csv"]), f.Charset, "--charset")
	return request{path: path, params: s.params("rows"), body: body}, err
}

// modelFlags are the argument and flags of every command that reads a model.
//
//nolint:lll // a struct tag cannot be wrapped
type modelFlags struct {
	Model        string   `arg:"" help:"A model's file, or - for standard input."`
	ModelFormat  string   `group:"Model file" placeholder:"FORMAT" help:"json, bif, xmlbif, xdsl, net, dne, dsc or uai. By default the suffix says."`
	ModelCharset string   `group:"Model file" placeholder:"NAME" help:"Of a network file that is not UTF-8."`
	Strength     *float64 `group:"Model file" param:"model" placeholder:"N" help:"Make each row of a network file's tables worth N observations, so that it can learn."`
	Tables       string   `group:"Model file" param:"model" placeholder:"ignore" help:"Keep only a network file's nodes, states and arrows."`
}

// use makes it the session's model: the server's of that name, or the file's.
func (f *modelFlags) use(s *session) error {
	if s.local != nil {
		return f.create(s, nameAfter(f.Model))
	}
	if len(s.params("model")) > 0 || f.ModelFormat != "" || f.ModelCharset != "" {
		return errors.New(`with --url, the model is no file; give the flags about one to "bayesd import"`)
	}
	s.model = f.Model
	return nil
}

func (f *modelFlags) create(s *session, name string) error {
	format, err := modelFormat(f.Model, f.ModelFormat, "--model-format")
	if err != nil {
		return err
	}
	if format == "json" && (f.Strength != nil || f.Tables != "") {
		return errors.New("--strength and --tables are for network files; a model in JSON holds its own priors")
	}
	body, err := s.open(f.Model, "text/plain", f.ModelCharset, "--model-charset")
	if err != nil {
		return err
	}
	s.model = name
	params := s.params("model")
	params.Set("name", name)
	params.Set("format", format)
	return s.send(request{path: "/v1/models", params: params, body: body}, io.Discard)
}
