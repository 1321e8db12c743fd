// Command coin learns a coin through a client that is generated from the OpenAPI file.
package main

//go:generate mkdir -p bayesd
//go:generate go tool oapi-codegen -generate types,client -package bayesd -o bayesd/client.go ../../api/openapi.yaml

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"example.com/coin/bayesd"
)

const name = "example-coin"

func main() {
	address := cmp.Or(os.Getenv("BAYESD_URL"), "http://localhost:8080")
	client, err := bayesd.NewClientWithResponses(address, bayesd.WithRequestEditorFn(authorize))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	side := bayesd.Node{Name: "Side", States: &bayesd.Names{"heads", "tails"}}
	coin := bayesd.Model{Name: new(name), Nodes: []bayesd.Node{side}}
	must(client.CreateModelWithResponse(ctx, nil, coin))

	flips := strings.NewReader("Side,times\nheads,7\ntails,1\n")
	weighted := &bayesd.AddSamplesParams{Weight: new("times")}
	must(client.AddSamplesWithBodyWithResponse(ctx, name, weighted, "text/csv", flips))

	answer := must(client.QueryWithResponse(ctx, name, nil, bayesd.QueryJSONRequestBody{})).JSON200
	fmt.Printf("heads: %[1]v, a %[1]T\n", answer.Marginals["Side"]["heads"])

	must(client.DeleteModelWithResponse(ctx, name, nil))
}

func authorize(_ context.Context, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+os.Getenv("BAYESD_TOKEN"))
	return nil
}

type response interface {
	StatusCode() int
	GetBody() []byte
}

// must ends the program unless a request has succeeded.
func must[R response](answer R, err error) R {
	if err != nil {
		log.Fatal(err)
	}
	if answer.StatusCode() >= http.StatusBadRequest {
		log.Fatalf("%s", answer.GetBody())
	}
	return answer
}
