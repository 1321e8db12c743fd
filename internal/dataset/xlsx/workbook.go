package xlsx

import (
	"bufio"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// maxPartBytes bounds a part that is decoded whole: any but a sheet and the shared strings.
const maxPartBytes = 256 << 20

// workbook is what the sheets of a file share.
type workbook struct {
	ctx             context.Context
	memory          budget.Reservation
	maxBytes, spent int64

	parts        map[string]*zip.File // by lower-case name
	sheetNames   []string             // of those that have cells
	uncalculated bool                 // it asks to be calculated when it is opened
	date1904     bool
	strings      sharedStrings
	formats      []numberFormat // by style
	shown        shownText
}

func (b *workbook) reserve(bytes int) error { return b.memory.Grow(b.ctx, int64(bytes)) }

// spend counts what a sheet stands for but does not store: empty and merged cells, and shared strings.
func (b *workbook) spend(bytes int) error {
	b.spent += int64(bytes)
	if b.maxBytes > 0 && b.spent > b.maxBytes {
		return table.InflatesPast(b.maxBytes)
	}
	return nil
}

// directoryReader reserves memory for the list of an archive's parts, as that is read.
type directoryReader struct {
	file *table.TempFile
	book *workbook // nil once it has been
}

func (r *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.book != nil {
		if err := r.book.reserve(8 * len(p)); err != nil {
			return 0, err
		}
	}
	return r.file.ReadAt(p, offset)
}

// openArchive goes by the sizes that the archive declares, to which the library holds its parts.
func (b *workbook) openArchive(file *table.TempFile) error {
	reader := &directoryReader{file, b}
	archive, err := zip.NewReader(reader, file.Size())
	if archive == nil {
		return err // with an archive, it is only about unusual names
	}
	reader.book, b.parts = nil, map[string]*zip.File{}
	total := 0.0
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
		total += float64(part.UncompressedSize64)
	}
	if b.maxBytes > 0 && total > float64(b.maxBytes) {
		return table.InflatesPast(b.maxBytes)
	}
	return nil
}

// open reads all that a sheet depends on, and returns its rows.
func (b *workbook) open(file *table.TempFile, sheet string) (*rowReader, error) {
	if err := b.openArchive(file); err != nil {
		return nil, err
	}
	root, err := b.linksOf("")
	if err != nil {
		return nil, err
	}
	main := root.ofKind("officeDocument")
	links, err := b.linksOf(main)
	if err != nil {
		return nil, err
	}
	part, err := b.chooseSheet(main, links, sheet)
	if err != nil {
		return nil, err
	}
	if err := b.readFormats(links.ofKind("styles")); err != nil {
		return nil, err
	}
	if err := b.readStrings(links.ofKind("sharedStrings")); err != nil {
		return nil, err
	}
	return b.openRows(part)
}

// chooseSheet reads the workbook's main part, and returns the name of the sheet's.
func (b *workbook) chooseSheet(main string, links links, name string) (string, error) {
	var content struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decodePart(main, &content); err != nil {
		return "", err
	}
	b.date1904, b.uncalculated = content.Properties.Date1904, content.Calculation.OnLoad
	var parts []string
	firstVisible := ""
	for _, sheet := range content.Sheets {
		if link := links[sheet.Link]; link.kind == "worksheet" {
			b.sheetNames, parts = append(b.sheetNames, sheet.Name), append(parts, link.part)
			if firstVisible == "" && (sheet.State == "" || sheet.State == "visible") {
				firstVisible = link.part
			}
		}
	}
	if at, found := model.NewNames(b.sheetNames).Find(name); found {
		return parts[at], nil
	} else if name != "" {
		return "", model.Errorf(model.Invalid, "there is no sheet %s with cells; the sheets are %s",
			model.Quote(name), model.QuoteList(b.sheetNames))
	} else if firstVisible == "" {
		return "", errors.New("it shows no sheet with cells")
	}
	return firstVisible, nil
}

// links is the relationships of a part, by id.
type links map[string]link

type link struct{ kind, part string }

// ofKind returns the name of a part, or "".
func (l links) ofKind(kind string) (part string) {
	for _, link := range l {
		if link.kind == kind {
			part = max(part, link.part) // the same one each time
		}
	}
	return part
}

// linksOf returns those of a part, or with "" those of the archive.
func (b *workbook) linksOf(part string) (links, error) {
	var content struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := b.decodePart(folder+"_rels/"+name+".rels", &content)
	found := links{}
	for _, l := range content.Links {
		target, absolute := strings.CutPrefix(strings.ToLower(l.Target), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		found[l.ID] = link{path.Base(l.Type), target}
	}
	return found, err
}

// decodePart decodes a whole part into a pointer.
func (b *workbook) decodePart(name string, into any) error {
	in, err := b.openPart(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if in.size > maxPartBytes {
		return table.InflatesPast(maxPartBytes)
	}
	if err := b.reserve(8 * int(in.size)); err != nil {
		return err
	}
	in.left = maxPartBytes + 1
	return in.xml.Decode(into)
}

// partReader reads the XML of one part.
type partReader struct {
	io.Closer
	ctx     context.Context
	content io.Reader // in UTF-8, if it had a byte order mark
	size    uint64
	left    int // what may be read before the present token ends
	buffer  *bufio.Reader
	xml     *xml.Decoder
	depth   int
	recoded bool // the decoder does not read from the buffer, but from a charset's
}

func (b *workbook) openPart(name string) (*partReader, error) {
	part := b.parts[name]
	if part == nil {
		return nil, fmt.Errorf("it lacks the part %q", name)
	}
	content, err := part.Open()
	if err != nil {
		return nil, err
	}
	in := &partReader{Closer: content, ctx: b.ctx, size: part.UncompressedSize64}
	in.content = transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	in.buffer = bufio.NewReaderSize(in, 32<<10)
	in.xml = xml.NewDecoder(in.buffer)
	in.xml.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil
		}
		in.recoded = true
		return charset.NewReaderLabel(label, text)
	}
	return in, nil
}

func (r *partReader) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, table.RecordTooLarge()
	}
	if err := budget.Yield(r.ctx); err != nil {
		return 0, err
	}
	n, err := r.content.Read(p)
	r.left -= n
	return n, err
}

// startRecord allows the next row or string its size.
func (r *partReader) startRecord() { r.left = table.MaxRecordBytes }

// token returns io.EOF only at the end of a whole part. It leaves out the library's costly handling of namespaces.
func (r *partReader) token() (xml.Token, error) {
	token, err := r.xml.RawToken()
	switch token.(type) {
	case xml.StartElement:
		r.depth++
	case xml.EndElement:
		r.depth--
	}
	if errors.Is(err, io.EOF) && r.depth != 0 {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

// seek returns the next element with a name, or io.EOF.
func (r *partReader) seek(name string) (xml.StartElement, error) {
	for {
		r.startRecord()
		token, err := r.token()
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == name {
			return start, err
		}
	}
}

// children calls visit for each element in the one that has just begun. It must read the element to its end.
func (r *partReader) children(visit func(xml.StartElement) error) error {
	for {
		token, err := r.token()
		switch token := token.(type) {
		case xml.StartElement:
			err = visit(token)
		case xml.EndElement:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// appendText appends all text up to the end of the element that has just begun.
func (r *partReader) appendText(dst []byte) ([]byte, error) {
	for depth := r.depth; r.depth >= depth; {
		token, err := r.token()
		if err != nil {
			return dst, err
		}
		if text, ok := token.(xml.CharData); ok {
			dst = append(dst, text...)
		}
	}
	return dst, nil
}

func (r *partReader) skip() error {
	_, err := r.appendText(nil)
	return err
}
