// This program checks seals and proofs with Go's own packages, which share no code with statelayer.
// With an argument, it makes a key of that name. Otherwise it reads a request, and prints a verdict for each item.
package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type request struct {
	Signer, Verifier string
	Resign           []string
	Inclusions       []struct {
		Leaf  []byte
		Index int64
		Proof tlog.RecordProof
		Seal  string
	}
	Consistencies []struct {
		Old, New string
		Proof    tlog.TreeProof
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	if len(os.Args) > 1 {
		signer, verifier, err := note.GenerateKey(rand.Reader, os.Args[1])
		fmt.Println(must(signer, err), verifier)
		return
	}
	var asked request
	must(0, json.NewDecoder(os.Stdin).Decode(&asked))
	known := note.VerifierList(must(note.NewVerifier(asked.Verifier)))
	tree := func(seal string) (int64, tlog.Hash) {
		lines := strings.Split(must(note.Open([]byte(seal), known)).Text, "\n")
		return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	}
	verdicts := []any{}
	for _, seal := range asked.Resign {
		text := must(note.Open([]byte(seal), known)).Text
		verdicts = append(verdicts, string(must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(asked.Signer))))))
	}
	for _, it := range asked.Inclusions {
		size, root := tree(it.Seal)
		verdicts = append(verdicts, tlog.CheckRecord(it.Proof, size, root, it.Index, tlog.RecordHash(it.Leaf)) == nil)
	}
	for _, it := range asked.Consistencies {
		oldSize, oldRoot := tree(it.Old)
		size, root := tree(it.New)
		verdicts = append(verdicts, tlog.CheckTree(it.Proof, size, root, oldSize, oldRoot) == nil)
	}
	must(0, json.NewEncoder(os.Stdout).Encode(verdicts))
}
