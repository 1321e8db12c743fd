package service

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure"
)

// Limits holds every bound of a server. The tags are the one definition of each
// limit's flag, default and description.
//
//nolint:lll // a tag cannot be broken
type Limits struct {
	UploadBytes     Bytes `name:"max-upload-bytes" default:"64GiB" help:"Size of a body of rows, after decompression."`
	WorkbookBytes   Bytes `name:"max-workbook-bytes" default:"8GiB" help:"Size that an xlsx or Parquet body may inflate to."`
	DocumentBytes   Bytes `name:"max-document-bytes" default:"1GiB" help:"Size of a definition, backup, network file, patch or fit request, after decompression."`
	RequestBytes    Bytes `name:"max-request-bytes" default:"16MiB" help:"Size of any other JSON request, after decompression."`
	Transfers       int   `name:"max-transfers" default:"32" help:"Large uploads and streamed answers at once, for each token; more wait 5 s and are then busy."`
	StallSeconds    int   `name:"stall-seconds" default:"60" help:"Seconds for which a client may neither send nor receive in mid-request."`
	WaitSeconds     int   `name:"max-wait-seconds" default:"3600" help:"Seconds that a Prefer header can make a request wait for a job."`
	Models          int   `name:"max-models" default:"100000" help:"Models."`
	Nodes           int   `name:"max-nodes" default:"100000" help:"Nodes of one model."`
	TableCells      int   `name:"max-table-cells" default:"50000000" help:"Cells in all tables of one model."`
	IncompleteRows  int   `name:"max-incomplete-rows" default:"10000000" help:"Distinct incomplete rows stored for one model."`
	KeptBytes       Bytes `name:"max-kept-bytes" default:"1GiB" help:"Memory of the distinct complete rows of one model with keep_rows."`
	QueuedWrites    int   `name:"max-queued-writes" default:"4096" help:"Changes waiting for the database; more are busy."`
	QueryBytes      Bytes `name:"max-query-bytes" default:"512MiB" help:"Memory of one exact query; a dearer one is too_complex."`
	TotalQueryBytes Bytes `name:"max-total-query-bytes" default:"4GiB" help:"Memory of all requests and jobs together, beside the models; more wait. By default at most 30% of a container's."`
	WaitingQueries  int   `name:"max-waiting-queries" default:"64" help:"Requests that wait for memory, and long ones that wait for a processor; more are busy."`
	PlanCacheBytes  Bytes `name:"max-plan-cache-bytes" default:"64MiB" help:"Memory of cached query plans."`
	Samples         int   `name:"max-samples" default:"100000000" help:"Samples of one query by sampling."`
	SimulatedRows   int   `name:"max-simulated-rows" default:"1000000000" help:"Rows of one simulate request."`
	Draws           int   `name:"max-draws" default:"1000000" help:"Draws of one request."`
	RunningJobs     int   `name:"max-running-jobs" default:"4" help:"Jobs running at once on one server; more are queued."`
	QueuedJobs      int   `name:"max-queued-jobs" default:"256" help:"Jobs queued on one server; more are busy."`
	FitIterations   int   `name:"max-fit-iterations" default:"1000000" help:"Iterations that a fit may ask for."`
	FitRestarts     int   `name:"max-fit-restarts" default:"1000" help:"Restarts that a fit may ask for."`
	StructureCells  int   `name:"max-structure-cells" default:"500000000" help:"Rows times columns of a structure search."`
}

// Bytes is a size that can be written with a unit, as in 512MiB or 2GB.
type Bytes int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64/2 {
		return fmt.Errorf("%q is not a size such as 65536, 512MiB or 2GB", text)
	}
	*b = Bytes(size)
	return nil
}

// List returns all limits, those that cannot be changed too.
func (l *Limits) List() wire.LimitList {
	list := map[string]wire.Limit{
		"max_states":            {Value: model.MaxStates, Description: "States of one node."},
		"max_row_bytes":         {Value: dataset.MaxRecordBytes, Description: "Size of one row of CSV or JSON."},
		"max_joint_cells":       {Value: infer.MaxJointCells, Description: "Cells of one query's joint distribution."},
		"max_policy_cells":      {Value: infer.MaxPolicyCells, Description: "Choices in all policies of one answer."},
		"max_structure_columns": {Value: structure.MaxNodes, Description: "Columns of a structure search."},
		"max_exact_structure_columns": {
			Value: structure.MaxExactNodes, Description: "Columns of a structure search with algorithm=exact.",
		},
	}
	for field, value := range reflect.ValueOf(*l).Fields() {
		flag := field.Tag.Get("name")
		name := strings.ReplaceAll(flag, "-", "_")
		list[name] = wire.Limit{Value: value.Int(), Flag: "--" + flag, Description: field.Tag.Get("help")}
	}
	return wire.LimitList{Limits: list}
}

// Check refuses a limit under which nothing could be served.
func (l *Limits) Check() error {
	for field, value := range reflect.ValueOf(*l).Fields() {
		if value.Int() < 1 {
			return fmt.Errorf("--%s is %d, but must be at least 1", field.Tag.Get("name"), value.Int())
		}
	}
	return nil
}

// checkLimit refuses a requested number that is past a limit.
func checkLimit(field string, value, limit int, flag string) error {
	if value > limit {
		return model.Errorf(model.TooLarge, "%q is %d, and the limit is %d (%s)", field, value, limit, flag)
	}
	return nil
}

// Model returns the limits on one model.
func (l *Limits) Model() model.Limits {
	return model.Limits{
		Nodes: l.Nodes, TableCells: l.TableCells, IncompleteRows: l.IncompleteRows, KeptBytes: int64(l.KeptBytes),
	}
}

// Stall returns StallSeconds as a duration.
func (l *Limits) Stall() time.Duration { return time.Duration(l.StallSeconds) * time.Second }
