package exact

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
	"github.com/bayesd/bayesd/internal/testkit"
)

// Nearly empty graphs are the worst case for cancellation. With at most one parent, each of weight w,
// the graphs are rooted forests, of total weight (1 + nw)^(n−1), so an arrow has probability w / (1 + nw).
func TestEdgeProbabilitiesSurviveCancellation(t *testing.T) {
	const nodes = 13
	for _, weight := range []float64{1e-3, 1, 1e200} {
		tables := make([]score.SetTable, nodes)
		for node := range tables {
			tables[node] = score.SetTable{Node: node, Values: make([]float64, 1<<(nodes-1))}
			for set := 1; set < len(tables[node].Values); set++ {
				tables[node].Values[set] = score.Impossible
				if bits.OnesCount(uint(set)) == 1 {
					tables[node].Values[set] = math.Log(weight)
				}
			}
		}
		got, err := edgeProbabilities(t.Context(), tables, work.Silent)
		testkit.Must(t, err)
		for from := range got {
			want := slices.Repeat([]float64{weight / (1 + nodes*weight)}, nodes)
			want[from] = 0
			testkit.Close(t, fmt.Sprint("weight ", weight), got[from], want, 1e-9)
		}
	}
}
