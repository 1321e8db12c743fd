package tabular

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/structure"
	"github.com/bayesd/bayesd/internal/testkit"
)

var engine = infer.NewEngine(infer.DefaultOptions)

// world draws a row's cells but the target Y, and the true probability that Y is "yes".
type world func(random *rand.Rand) (cells []string, chance float64)

// sample is rows of a world as lines of CSV, the header first.
type sample struct {
	lines   []string
	chances []float64
}

func (w world) sample(seed uint64, rows int) (s sample) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range rows {
		cells, chance := w(random)
		if s.lines == nil {
			header := "Y"
			for i := range cells {
				header += fmt.Sprint(",X", i)
			}
			s.lines = []string{header}
		}
		label := "no,"
		if random.Float64() < chance {
			label = "yes,"
		}
		s.lines, s.chances = append(s.lines, label+strings.Join(cells, ",")), append(s.chances, chance)
	}
	return s
}

func (s sample) source() dataset.Source {
	return tabletest.Source(tabletest.CSV, strings.Join(s.lines, "\n"))
}

func (s sample) plus(other sample) sample {
	return sample{slices.Concat(s.lines, other.lines[1:]), slices.Concat(s.chances, other.chances)}
}

// rows reads the sample in a network's states.
func (s sample) rows(t *testing.T, network *model.Network) *model.Block {
	spool, err := dataset.Load(t.Context(), s.source(), network, dataset.Options{})
	testkit.Must(t, err)
	defer func() { testkit.Must(t, spool.Close()) }()
	all := model.NewBlock(len(network.Nodes), len(s.chances))
	for index := range spool.Blocks() {
		var block table.Block
		testkit.Must(t, spool.Load(index, &block))
		for node := range network.Nodes {
			copy(all.Cells[node*all.Stride+all.Len:], block.Column(node))
		}
		all.Len, all.Gaps = all.Len+block.Len, all.Gaps || block.Gaps
	}
	return all
}

func logistic(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// overlapping has six measurements of one cause, which naive Bayes would count six times.
func overlapping(offset float64) world {
	return func(random *rand.Rand) (cells []string, chance float64) {
		cause, sum := random.NormFloat64(), 0.0
		for range 6 {
			measured := cause + 0.5*random.NormFloat64()
			cells, sum = append(cells, fmt.Sprintf("%.2f", measured)), sum+measured
		}
		return cells, logistic(offset + sum/4)
	}
}

// symptoms has eight signs that are independent given the class.
func symptoms(random *rand.Rand) (cells []string, chance float64) {
	class, logit := random.IntN(2), 0.0
	for sign := range 8 {
		given := [2]float64{0.15 + 0.03*float64(sign), 0.65}
		if random.Float64() < given[class] {
			cells, logit = append(cells, "present"), logit+math.Log(given[1]/given[0])
		} else {
			cells, logit = append(cells, "absent"), logit+math.Log((1-given[1])/(1-given[0]))
		}
	}
	return cells, logistic(logit)
}

func search(t *testing.T, s sample, change func(*Search)) *Found {
	t.Helper()
	options := structure.Options{MaxParents: -1, Class: -1, Limits: model.NoLimits}
	request := &Search{Engine: engine, Options: options, Classify: true}
	if change != nil {
		change(request)
	}
	var err error
	request.Table, err = discover.Read(t.Context(), s.source(), discover.Options{
		Target: "Y", Grids: request.Classify && request.Prior == nil, Limits: model.NoLimits,
	})
	testkit.Must(t, err)
	found, err := request.Run(t.Context())
	testkit.Must(t, err)
	return found
}

// taught returns the model that was found, after it has learned a sample.
func taught(t *testing.T, found *Found, s sample) *learn.Posterior {
	p, err := learn.FromRows(t.Context(), engine, found.Definition, s.rows(t, found.Network), learn.DefaultFitOptions)
	testkit.Must(t, err)
	return p
}

func predictions(t *testing.T, network *model.Network, answer learn.Answerer, s sample) *model.Answers {
	rows := s.rows(t, network)
	model.Fill(rows.Column(0), model.Missing)
	rows.Gaps = true
	answers := new(model.Answers)
	testkit.Must(t, answer(t.Context(), rows, answers))
	return answers
}

// regret is the mean divergence of a model's predictions from the true probabilities.
func regret(t *testing.T, p *learn.Posterior, s sample) (sum float64) {
	predicted := predictions(t, p.Network, p.Predictor(engine, []int{0}), s).Marginals[0]
	for row, chance := range s.chances {
		sum += chance*math.Log(chance/predicted[2*row+1]) + (1-chance)*math.Log((1-chance)/predicted[2*row])
	}
	return sum / float64(len(s.chances))
}

func TestOverlappingColumnsAreNotCountedTwice(t *testing.T) {
	train, test := overlapping(0).sample(1, 1500), overlapping(0).sample(2, 1000)
	tuned := regret(t, taught(t, search(t, train, nil), train), test)
	naive := regret(t, taught(t, search(t, train, func(s *Search) {
		s.Classify, s.Options.Algorithm, s.Options.Class = false, "naive_bayes", 0
	}), train), test)
	if tuned > 0.02 || tuned > naive/5 {
		t.Errorf("the regret is %.4f, and that of naive Bayes %.4f", tuned, naive)
	}
}

func TestARareClassKeepsItsBaseRate(t *testing.T) {
	train := overlapping(-5).sample(1, 4000)
	p := taught(t, search(t, train, nil), train)
	predicted, mean := predictions(t, p.Network, p.Predictor(engine, []int{0}), train).Marginals[0], 0.0
	for row := range train.chances {
		mean += predicted[2*row+1] / 4000
	}
	rate := float64(strings.Count(strings.Join(train.lines, ""), "yes")) / 4000
	testkit.Close(t, "rates", []float64{mean / rate, p.Table(0)[1] / rate}, []float64{1, 1}, 0.1)
}

func TestTheModelHasTheTunedTablesWhateverTheGaps(t *testing.T) {
	train := world(func(random *rand.Rand) ([]string, float64) {
		cells, chance := overlapping(0)(random)
		cells[random.IntN(len(cells))] = ""
		return cells, chance
	}).sample(1, 600)
	for row := 1; row < len(train.lines); row += 3 {
		train.lines[row] = strings.TrimLeft(train.lines[row], "yesno")
	}
	var request *Search
	found := search(t, train, func(s *Search) { request, s.Folds = s, 3 })
	if got := found.Evaluation; got.Rows != 400 || got.UnlabelledRows != 200 {
		t.Errorf("%d rows were compared, and %d were not", got.Rows, got.UnlabelledRows)
	}
	tuned, err := request.classify(t.Context(), func(int) bool { return true })
	testkit.Must(t, err)
	p := taught(t, found, train)
	for _, child := range found.Network.Children[0] {
		testkit.Close(t, "table", p.Table(child), tuned.Table(child), 0.002)
	}
}

func TestTheModelGoesOnLearning(t *testing.T) {
	test := world(symptoms).sample(0, 1000)
	var before, after, anew float64
	for seed := range uint64(10) {
		first := world(symptoms).sample(2*seed+1, 300)
		all := first.plus(world(symptoms).sample(2*seed+2, 300))
		found := search(t, first, nil)
		before += regret(t, taught(t, found, first), test)
		after += regret(t, taught(t, found, all), test)
		anew += regret(t, taught(t, search(t, all, nil), all), test)
	}
	if before-after < (before-anew)/2 {
		t.Errorf("the regret went from %.4f to %.4f, and a new search has %.4f", before, after, anew)
	}
}

// changed returns a posterior after an edit.
func changed(t *testing.T, p *learn.Posterior, e edit.Edit) *learn.Posterior {
	change, err := e(p.Model)
	testkit.Must(t, err)
	return learn.NewPosterior(edit.Apply(change, p.Model, p.Name, p.Version+1))
}

func TestTheModelFollowsAWorldThatIsReversed(t *testing.T) {
	reversed := world(func(random *rand.Rand) ([]string, float64) {
		cells, chance := overlapping(0)(random)
		return cells, 1 - chance
	})
	train := overlapping(0).sample(1, 3000)
	p := taught(t, search(t, train, nil), train)
	for seed := range uint64(10) {
		counter := learn.NewCounter(t.Context(), p, 1)
		testkit.Must(t, counter.Add(reversed.sample(seed+2, 1000).rows(t, p.Network)))
		batch, _, err := counter.Finish()
		testkit.Must(t, err)
		p = changed(t, p, edit.Learn(p.Model, batch, 0.5, false, model.NoLimits))
	}
	if got := regret(t, p, reversed.sample(0, 1000)); got > 0.025 {
		t.Errorf("the regret is %.4f", got)
	}
}

func TestWithoutItsRowsTheModelPredictsNothing(t *testing.T) {
	train := overlapping(0).sample(1, 1000)
	p := changed(t, taught(t, search(t, train, nil), train), edit.Forget())
	predicted := predictions(t, p.Network, p.Predictor(engine, []int{0}), train).Marginals[0]
	testkit.Close(t, "predictions", predicted, slices.Repeat([]float64{0.5}, 2000), 1e-12)
}

func TestIntervalsMostlyHoldTheTruth(t *testing.T) {
	for name, w := range map[string]world{"symptoms": symptoms, "overlapping": overlapping(0)} {
		const trials, rows = 12, 10
		held := 0
		for seed := range uint64(trials) {
			train, test := w.sample(seed+1, 1000), w.sample(seed+100, rows)
			p := taught(t, search(t, train, nil), train)
			got := predictions(t, p.Network, uncertainty.Predictor(engine, p, []int{0}, 0.95), test)
			for row, chance := range test.chances {
				if got.Lower[0][2*row+1] <= chance && chance <= got.Upper[0][2*row+1] {
					held++
				}
			}
		}
		if held < trials*rows*90/100 {
			t.Errorf("%s: %d of %d intervals hold the truth", name, held, trials*rows)
		}
	}
}

func TestCrossValidationFindsNoSignalInNoise(t *testing.T) {
	noise := func(columns, values int) world {
		return func(random *rand.Rand) (cells []string, chance float64) {
			for range columns {
				cells = append(cells, fmt.Sprint("v", random.IntN(values)))
			}
			return cells, 0.5
		}
	}
	for name, s := range map[string]sample{
		"ten rows": noise(3, 2).sample(1, 10), "wide": noise(300, 3).sample(1, 100), "sparse": noise(1, 1000).sample(1, 8000),
	} {
		got := search(t, s, func(s *Search) { s.Folds = 5 }).Evaluation
		testkit.Close(t, name, []float64{got.LogLoss}, []float64{got.Baseline.LogLoss}, 0.01)
	}
}

func TestAGivenPriorIsTheOneThatIsEvaluated(t *testing.T) {
	got := search(t, world(symptoms).sample(1, 300), func(s *Search) {
		s.Folds, s.Prior = 2, &model.PriorDefinition{Alpha: &model.Numbers{Number: 1e9}}
	})
	testkit.Close(t, "loss", []float64{got.Evaluation.LogLoss}, []float64{math.Ln2}, 1e-6)
}

func TestTheResultIsTheSameOnAnyNumberOfCores(t *testing.T) {
	train := overlapping(0).sample(1, 6000)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := search(t, train, nil).Definition
	runtime.GOMAXPROCS(4)
	if !reflect.DeepEqual(one, search(t, train, nil).Definition) {
		t.Error("the definitions differ")
	}
}
