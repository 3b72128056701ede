package export

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tunerd/tunerd/sdk/lookup"
)

// JSON writes a table with one entry on a line, to be read, edited and compared.
func JSON(table *lookup.Table) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, `{"tunerd_table":%d,"kernels":[`, lookup.Version)
	for i, k := range table.Kernels {
		head := *k
		head.Entries = []lookup.Entry{}
		text, err := json.Marshal(head)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, "%s\n  %s", separator(i), bytes.TrimSuffix(text, []byte("]}")))
		for j, entry := range k.Entries {
			if text, err = json.Marshal(entry); err != nil {
				return nil, err
			}
			fmt.Fprintf(&out, "%s\n    %s", separator(j), text)
		}
		out.WriteString("\n  ]}")
	}
	out.WriteString("\n]}\n")
	return out.Bytes(), nil
}

func separator(index int) string {
	if index == 0 {
		return ""
	}
	return ","
}
