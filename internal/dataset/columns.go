package dataset

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

const none = -1

// field is what to do with the cells of one column.
type field struct {
	name     string
	names    int  // the node that the column names, or none
	node     int  // the node whose states it gives, or none
	keep     int  // its place among the kept columns, or none
	needed   bool // it names a node that needs a column
	weight   bool // it gives the rows' weights
	measured bool // its numbers are kept
	ignored  bool // an option says to skip it
	stray    bool // nothing accounts for it
	blank    bool // it has no name, and must hold nothing
}

// special reports whether the cells are wanted for something other than a state.
func (f *field) special() bool { return f.keep != none || f.weight || f.measured || f.blank }

func (f *field) used() bool { return f.node != none || f.special() }

// binder decides what each column is for. Once prepared, it is safe for concurrent use.
type binder struct {
	network              *model.Network // nil in a raw table
	raw                  *rawColumns    // nil in any other
	options              Options
	weight, ignore, keep optionNames
	modelIgnore          optionNames // the network's own list
	targets              []bool      // by node; nil without targets
	answerKeeps          int         // how many of options.Keep are for the answers; the sequence may follow them
	sequence             int         // its place among them, or none
	neededNodes          func() int

	hasHeader bool
	header    []*field
	absent    []int // the nodes whose states no column of the header gives

	mutex   sync.Mutex
	ignored []string
	listed  map[string]bool // those
	kept    map[int]bool    // the kept columns that have been met
}

// optionNames finds the columns that an option names.
type optionNames struct {
	names        []string
	exact, loose map[string]int
}

// newOptionNames lets a name match other spellings, unless a column of the header has just that name.
func newOptionNames(names, header []string) optionNames {
	if len(names) == 0 {
		return optionNames{}
	}
	o, columns := optionNames{names, map[string]int{}, map[string]int{}}, model.NewNames(header)
	for i, name := range names {
		o.exact[name] = i
		if _, literal := columns.Exact(name); !literal {
			o.loose[model.Folded(name)] = i
		}
	}
	return o
}

// find returns which name means a column, or none. The names of two nodes never mean each other.
func (b *binder) find(o optionNames, column string) int {
	if i, found := o.exact[column]; found {
		return i
	} else if len(o.loose) == 0 {
		return none
	}
	if i, found := o.loose[model.Folded(column)]; found && (!b.isNode(o.names[i]) || !b.isNode(column)) {
		return i
	}
	return none
}

// ignores reports whether a column is to be skipped. The model's list has the columns of the table
// that it was found in, so none of them is another spelling of a node.
func (b *binder) ignores(column string) bool {
	if b.find(b.ignore, column) != none {
		return true
	}
	i := b.find(b.modelIgnore, column)
	return i != none && (b.modelIgnore.names[i] == column || !b.isNode(column))
}

func (b *binder) prepare() error {
	if b.isNode(b.options.Weight) {
		return model.NodeErrorf(model.Invalid, b.options.Weight,
			"its column cannot also give the weights; put them in a column of their own")
	}
	if len(b.options.Targets) > 0 {
		b.targets = make([]bool, b.Nodes())
		for _, node := range b.options.Targets {
			if err := b.network.CheckTarget(node); err != nil {
				return err
			}
			b.targets[node] = true
		}
	}
	seen := map[string]bool{}
	b.options.Keep = slices.DeleteFunc(slices.Clone(b.options.Keep), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
	b.keepSequence()
	b.neededNodes = sync.OnceValue(func() int {
		var nothing columnUses
		nothing.start(b)
		return len(b.lacking(&nothing))
	})
	b.indexOptions(nil)
	return nil
}

// keepSequence makes the column of the sequences' ids one of those that are kept.
func (b *binder) keepSequence() {
	b.answerKeeps, b.sequence = len(b.options.Keep), none
	if name := b.options.Sequence; name != "" {
		b.sequence = b.find(newOptionNames(b.options.Keep, nil), name)
		if b.sequence == none {
			b.sequence, b.options.Keep = b.answerKeeps, append(b.options.Keep, name)
		}
	}
}

// keepOption names the option that asks for a kept column.
func (b *binder) keepOption(keep int) string {
	if keep == b.sequence {
		return "sequence"
	}
	return "keep"
}

func (b *binder) indexOptions(header []string) {
	if b.options.Weight != "" {
		b.weight = newOptionNames([]string{b.options.Weight}, header)
	}
	b.ignore, b.keep = newOptionNames(b.options.Ignore, header), newOptionNames(b.options.Keep, header)
	if b.network != nil {
		b.modelIgnore = newOptionNames(b.network.Ignore, header)
	} else {
		b.raw.collector.Expect(header)
	}
}

func (b *binder) Nodes() int {
	if b.network == nil {
		return len(b.raw.names)
	}
	return len(b.network.Nodes)
}

func (b *binder) Names(column string) bool {
	_, found := b.network.FindNode(column)
	return found
}

func (b *binder) Knows(column string) bool {
	return b.Names(column) || b.ignores(column) || max(b.find(b.weight, column), b.find(b.keep, column)) != none
}

func (b *binder) HasState(column, cell string) bool {
	node, found := b.network.FindNode(column)
	if !found {
		return false
	}
	coder := stateCoder{network: b.network, numbers: &numberReader{decimalComma: true}}
	state, err := coder.code(node, 0, table.Value{Text: []byte(cell)})
	return err == nil && state != model.Missing
}

func (b *binder) nodeName(node int) string {
	if b.network == nil {
		return b.raw.names[node]
	}
	return b.network.Nodes[node].Name
}

// isNode reports whether name is exactly that of a node.
func (b *binder) isNode(name string) bool {
	if b.network == nil || name == "" {
		return false
	}
	node, found := b.network.FindNode(name)
	return found && b.nodeName(node) == name
}

func (b *binder) isTarget(node int) bool { return b.targets != nil && b.targets[node] }

// needs reports whether a node is expected to have a column.
func (b *binder) needs(node int) bool {
	return b.network != nil && !b.network.Nodes[node].Latent && !b.isTarget(node)
}

// lacking returns the names of the nodes that need a column and have none.
func (b *binder) lacking(uses *columnUses) (names []string) {
	for node := range b.Nodes() {
		if b.needs(node) && !uses.names(node) {
			names = append(names, b.nodeName(node))
		}
	}
	return names
}

// bind decides on one column.
func (b *binder) bind(name string) (f *field, err error) {
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return nil, model.Errorf(model.Malformed, "the column name %s is not UTF-8 text; %s",
			model.Quote(name), model.CharsetAdvice).SettledBy("charset")
	}
	f = &field{name: name, names: none, node: none, keep: b.find(b.keep, name)}
	f.weight = b.find(b.weight, name) != none && !b.isNode(name)
	f.ignored = b.ignores(name) && !f.weight
	switch {
	case f.weight:
	case b.network != nil:
		b.bindNode(f)
	case !f.ignored && f.keep == none && !table.IsBlank(name):
		f.node, err = b.raw.column(name)
		f.names = f.node
	}
	if f.ignored || f.stray || f.keep != none {
		b.note(f)
	}
	return f, err
}

func (b *binder) bindNode(f *field) {
	node, found := b.network.FindNode(f.name)
	if !found {
		f.ignored = f.ignored || b.network.IsUtility(f.name)
		f.stray = !f.ignored && f.keep == none && !table.IsBlank(f.name)
		return
	}
	f.names, f.needed = node, b.needs(node)
	f.measured = !f.ignored && b.options.Measured != nil && *b.options.Measured == node
	if !f.ignored && (b.options.ShowTargets || !b.isTarget(node)) {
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
		b.listed[f.name] = true
		b.ignored = append(b.ignored, f.name)
	}
}

// bindHeader decides on all columns of a table, and returns which of them are used.
func (b *binder) bindHeader(names []string) (used []bool, err error) {
	if len(names) > table.MaxColumns {
		return nil, table.TooManyColumns()
	}
	b.indexOptions(names)
	b.hasHeader, b.header = true, make([]*field, len(names))
	for i, name := range names {
		b.header[i], err = b.bind(name)
		if err != nil {
			return nil, table.InColumn(err, name)
		}
	}
	var uses columnUses
	uses.start(b)
	for _, f := range b.header {
		if err := uses.add(b, f); err != nil {
			return nil, err
		}
	}
	lacking := b.lacking(&uses)
	used = make([]bool, len(names))
	for i, f := range b.header {
		if f.stray && len(lacking) > 0 {
			return nil, typoError(f.name, lacking)
		}
		// An unnamed first column is an index. Another may be a node's, if there is one to spare.
		f.blank = i > 0 && table.IsBlank(f.name) && !f.ignored && !f.used() && (len(lacking) > 0 || b.network == nil)
		used[i] = f.used()
	}
	b.absent = uses.appendAbsent(nil)
	if err := b.checkWeight(&uses); err != nil {
		return nil, err
	}
	return used, b.checkKept()
}

func (b *binder) checkWeight(uses *columnUses) error {
	if b.options.Weight != "" && uses.weight.round != uses.round {
		return noColumnError(b.options.Weight, "weight")
	}
	return nil
}

func (b *binder) checkKept() error {
	for i, name := range b.options.Keep {
		if !b.kept[i] {
			return noColumnError(name, b.keepOption(i))
		}
	}
	return nil
}

// finish returns the columns that were skipped: in the order of the header, or else sorted.
func (b *binder) finish(rows int64) ([]string, error) {
	ignored := append([]string{}, b.ignored...)
	if !b.hasHeader {
		slices.Sort(ignored)
	}
	if rows == 0 {
		return ignored, nil
	}
	return ignored, b.checkKept()
}

func typoError(column string, lacking []string) error {
	err := model.Errorf(model.UnknownNode, "the column %s names no node, while no column is given for %s; "+
		`correct the name, or pass it as "ignore" to skip the column (or as "keep" to carry it into answers)`,
		model.Quote(column), model.QuoteList(lacking))
	err.Column, err.Node = column, lacking[0]
	return err
}

func noColumnError(column, option string) error {
	return table.InColumn(model.Errorf(model.Invalid,
		"%q names the column %s, which is not there; add the column, or correct the name",
		option, model.Quote(column)), column)
}
