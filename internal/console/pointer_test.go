package console_test

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/bayesd/bayesd/internal/servertest"
)

// middle waits until an element is shown and holds still, scrolls to it and returns where it is. One frame does not
// tell: the graph is fitted to a new size only after the first frame that has that size.
func (p *tab) middle(selector string) (x, y float64) {
	p.t.Helper()
	var point []float64
	p.eventually(func() string {
		point = evaluate[[]float64](p, `(async () => {
			const place = () => new Promise(requestAnimationFrame).then(() => {
				const element = document.querySelector(%s);
				if (!element?.getClientRects().length) return [];
				element.scrollIntoView({block: "nearest"});
				const box = element.getBoundingClientRect();
				return [box.x + box.width / 2, box.y + box.height / 2];
			});
			const [first, second] = [await place(), await place()];
			return first.join() === second.join() ? first : [];
		})()`, selector)
		if len(point) == 0 {
			return selector + " is not shown, or does not hold still"
		}
		return ""
	})
	return point[0], point[1]
}

// watchClick keeps the next click from the page unless it lands on a selector, and notes in `aim` what it hit instead.
const watchClick = `{
	const aim = window.aim = {watching: new AbortController(), instead: ""};
	function check(event) {
		if (!event.target.closest(%s)) aim.instead ||= event.target.cloneNode().outerHTML;
		if (event.type === "click") aim.watching.abort();
		if (!aim.instead) return;
		event.preventDefault();
		event.stopImmediatePropagation();
	}
	for (const type of ["pointerdown", "mousedown", "click"]) {
		addEventListener(type, check, {capture: true, signal: aim.watching.signal});
	}
}`

// click aims again if the element has moved from under the pointer, as any answer of the server can make it do.
func (p *tab) click(selector string, options ...chromedp.MouseOption) {
	p.t.Helper()
	p.eventually(func() string {
		x, y := p.middle(selector)
		evaluate[chromedp.Void](p, watchClick, selector)
		p.do(chromedp.MouseClickXY(x, y, options...))
		if instead := evaluate[string](p, `window.aim?.watching.abort(), window.aim?.instead ?? ""`); instead != "" {
			return "a click on " + selector + " lands on " + instead
		}
		return ""
	})
}

// drop drags a new file onto a form's drop zone.
func (p *tab) drop(form, name, content string) {
	p.t.Helper()
	p.dropFiles(form, writeFile(p.t, name, content))
}

func (p *tab) dropFiles(form string, paths ...string) {
	p.t.Helper()
	x, y := p.middle(form + " .drop")
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		event := input.DispatchDragEventParams{Type: step, X: x, Y: y, Data: data}
		_, err := chromedp.Call(p.ctx, input.DispatchDragEvent, event)
		p.must(err)
	}
}

// drag moves the mouse from one point to another with its button down.
func (p *tab) drag(x, y, toX, toY float64) {
	p.t.Helper()
	left := chromedp.ButtonLeft
	p.do(chromedp.MouseEvent("mousePressed", x, y, left, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", toX, toY, left),
		chromedp.MouseEvent("mouseReleased", toX, toY, left, chromedp.ClickCount(1)))
}

func TestAClickThatMissesIsAimedAgain(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=die")
	p.expectBeliefs("die", `{}`)
	evaluate[chromedp.Void](p, `{
		const cover = document.body.appendChild(document.createElement("div"));
		cover.style.cssText = "position: fixed; inset: 0";
		addEventListener("pointerup", () => cover.remove(), {once: true});
	}`)
	p.click(state("Face", "6"))
	p.expectAll(".chip", "Face = 6")
}
