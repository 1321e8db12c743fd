package dataset

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/model"
)

const none = -1

// field is what to do with the cells of one column.
type field struct {
	name     string
	names    int  // the node that the column names, or none
	node     int  // the node whose states it gives, or none
	keep     int  // its place among the kept columns, or none
	weight   bool // it gives the rows' weights
	measured bool // it gives numbers for a node whose bins are yet to be found
	ignored  bool // an option says to skip it
	stray    bool // nothing accounts for it
	blank    bool // it has no name, and must hold nothing
}

func skippedField(name string) field { return field{name: name, names: none, node: none, keep: none} }

// special reports whether the cells are wanted for something other than a state.
func (f *field) special() bool { return f.keep != none || f.weight || f.measured || f.blank }

func (f *field) used() bool { return f.node != none || f.special() }

// binder decides what each column is for. Once prepared, it is safe for concurrent use.
type binder struct {
	reading              *reading
	weight, ignore, keep optionNames
	targets              []bool // by node; nil without targets

	mutex   sync.Mutex
	header  bool // the columns were given at once
	ignored []string
	listed  map[string]bool
	kept    map[int]bool
}

// optionNames finds the columns that an option names.
type optionNames struct{ exact, loose map[string]int }

// newOptionNames lets a name match other spellings, unless it is taken literally.
func newOptionNames(names []string, literal func(string) bool) optionNames {
	if len(names) == 0 {
		return optionNames{}
	}
	o := optionNames{map[string]int{}, map[string]int{}}
	for i, name := range names {
		if o.exact[name] = i; !literal(name) {
			o.loose[model.Folded(name)] = i
		}
	}
	return o
}

func (o optionNames) find(column string) (int, bool) {
	i, found := o.exact[column]
	if !found && len(o.loose) > 0 {
		i, found = o.loose[model.Folded(column)]
	}
	return i, found
}

func (b *binder) prepare(r *reading) error {
	b.reading = r
	if b.isNode(r.options.Weight) {
		return model.NodeErrorf(model.Invalid, r.options.Weight, "its column cannot also give the weights; put them in a column of their own")
	}
	if len(r.options.Targets) > 0 {
		b.targets = make([]bool, len(r.network.Nodes))
		for _, node := range r.options.Targets {
			b.targets[node] = true
		}
	}
	var keep []string
	seen := map[string]bool{}
	for _, name := range r.options.Keep {
		if !seen[name] {
			seen[name], keep = true, append(keep, name)
		}
	}
	r.options.Keep = keep
	b.indexOptions(func(string) bool { return false })
	return nil
}

func (b *binder) indexOptions(literal func(string) bool) {
	options := &b.reading.options
	if options.Weight != "" {
		b.weight = newOptionNames([]string{options.Weight}, literal)
	}
	b.ignore, b.keep = newOptionNames(options.Ignore, literal), newOptionNames(options.Keep, literal)
}

// isNode reports whether name is exactly that of a node.
func (b *binder) isNode(name string) bool {
	network := b.reading.network
	if network == nil || name == "" {
		return false
	}
	node, found := network.FindNode(name)
	return found && network.Nodes[node].Name == name
}

// knows reports whether a column names a node, or is named by an option.
func (b *binder) knows(column string) bool {
	if _, found := b.reading.network.FindNode(column); found {
		return true
	}
	_, weight := b.weight.find(column)
	_, ignored := b.ignore.find(column)
	_, kept := b.keep.find(column)
	return weight || ignored || kept
}

// option returns which of some names, indexed as o, means a column. The names of two nodes never mean each other.
func (b *binder) option(o optionNames, names []string, column string) (int, bool) {
	i, found := o.find(column)
	return i, found && (names[i] == column || !b.isNode(names[i]) || !b.isNode(column))
}

// bind decides on one column.
func (b *binder) bind(name string) (field, error) {
	f, r := skippedField(name), b.reading
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return f, model.Errorf(model.Malformed, "the column name %s is not UTF-8 text; %s", model.Quote(name), model.CharsetAdvice)
	}
	if i, kept := b.option(b.keep, r.options.Keep, name); kept {
		f.keep = i
	}
	_, f.weight = b.weight.find(name)
	f.weight = f.weight && !b.isNode(name)
	_, f.ignored = b.option(b.ignore, r.options.Ignore, name)
	var err error
	switch {
	case f.weight:
		f.ignored = false
	case r.network != nil:
		b.bindNode(&f)
	case !f.ignored && !isBlank(name):
		if f.node, err = r.collector.Column(name); f.node == len(r.rawNames) {
			r.rawNames = append(r.rawNames, name)
		}
		f.names = f.node
	}
	if f.ignored || f.stray || f.keep != none {
		b.note(&f)
	}
	return f, err
}

func (b *binder) bindNode(f *field) {
	node, found := b.reading.network.FindNode(f.name)
	if !found {
		f.stray = !f.ignored && f.keep == none && !isBlank(f.name)
		return
	}
	if f.names = node; !f.ignored && (b.targets == nil || !b.targets[node]) {
		f.node = node
	}
}

func (b *binder) note(f *field) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.listed == nil {
		b.listed, b.kept = map[string]bool{}, map[int]bool{}
	}
	if f.keep != none {
		b.kept[f.keep] = true
	} else if !b.listed[f.name] {
		b.listed[f.name], b.ignored = true, append(b.ignored, f.name)
	}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// needs reports whether a node is expected to have a column.
func (b *binder) needs(node int) bool {
	network := b.reading.network
	return network != nil && !network.Nodes[node].Latent && (b.targets == nil || !b.targets[node])
}

// lacking returns the names of the nodes that need a column and have none.
func (b *binder) lacking(has func(node int) bool) (names []string) {
	for node := range b.reading.nodeCount() {
		if b.needs(node) && !has(node) {
			names = append(names, b.reading.nodeName(node))
		}
	}
	return names
}

// bindHeader decides on all columns of a table.
func (b *binder) bindHeader(names []string) ([]field, error) {
	if b.header = true; len(names) > maxColumns {
		return nil, tooManyColumns()
	}
	if options := &b.reading.options; options.Weight != "" || len(options.Ignore)+len(options.Keep) > 0 {
		header := model.NewNames(names)
		b.indexOptions(func(name string) bool { _, found := header.Exact(name); return found })
	}
	fields, seen := make([]field, len(names)), claims{}
	seen.next()
	for i, name := range names {
		var err error
		if fields[i], err = b.bind(name); err == nil {
			err = seen.claim(b.reading, &fields[i])
		}
		if err != nil {
			return nil, inColumn(err, name)
		}
	}
	lacking := b.lacking(seen.hasNode)
	for i := range fields {
		if fields[i].stray && len(lacking) > 0 {
			return nil, typoError(fields[i].name, lacking)
		}
		// An unnamed first column is an index. Another may be a node's, if there is one to spare.
		fields[i].blank = i > 0 && isBlank(names[i]) && !fields[i].ignored && !fields[i].used() &&
			(len(lacking) > 0 || b.reading.network == nil)
	}
	if weight := b.reading.options.Weight; weight != "" && !seen.hasWeight() {
		return nil, noColumnError(weight, "weight")
	}
	return fields, b.checkKept()
}

func (b *binder) checkKept() error {
	for i, name := range b.reading.options.Keep {
		if !b.kept[i] {
			return noColumnError(name, "keep")
		}
	}
	return nil
}

// finish returns the columns that were skipped: in the order of the header, or else sorted.
func (b *binder) finish(rows int64) ([]string, error) {
	if len(b.ignored) > 0 && !b.header {
		b.ignored = slices.Sorted(maps.Keys(b.listed))
	}
	if b.ignored == nil {
		b.ignored = []string{}
	}
	if rows == 0 {
		return b.ignored, nil
	}
	return b.ignored, b.checkKept()
}

func typoError(column string, lacking []string) error {
	err := model.Errorf(model.UnknownNode, "the column %s names no node, while no column is given for %s; "+
		"correct the name, or pass it as \"ignore\" to skip the column (or as \"keep\" to carry it into answers)", model.Quote(column), model.QuoteList(lacking))
	err.Column, err.Node = column, lacking[0]
	return err
}

func noColumnError(column, option string) error {
	return inColumn(model.Errorf(model.Invalid, "%q names the column %s, which is not there; add the column, or correct the name",
		option, model.Quote(column)), column)
}

func tooManyColumns() error {
	return model.Errorf(model.TooLarge, "the body has more than the limit of %d columns, or their names pass %d bytes; "+
		"leave out those that name no node", maxColumns, MaxRecordBytes)
}
