package cli

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

func (a *app) runCommand() *cobra.Command {
	var request starter.Request
	var images []string
	var detach bool
	command := &cobra.Command{
		Use:   "run [flags] PROMPT",
		Short: "Do one task, and print the answer",
		Long: "Do one task, and print the answer. A PROMPT of - reads standard input.\n" +
			"Ctrl-C cancels the task. Closing the terminal does not: `herma tasks wait ID` picks it up again.",
		Example: `  herma run "make the failing test pass"
  git diff | herma run --json -
  herma run --detach -C ~/site "fix the broken links"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("max-steps") && request.MaxSteps < 1 {
				return usageError("--max-steps must be at least 1")
			}
			if cmd.Flags().Changed("check") && strings.TrimSpace(request.Check) == "" {
				return usageError(`--check needs a command, such as "go test ./..."`)
			}
			if request.Prompt, err = a.readPrompt(args); err != nil {
				return err
			}
			if request.Images, err = readImages(images); err != nil {
				return err
			}
			request.Workdir, request.Attended, request.CanAnswer = cmp.Or(request.Workdir, "."), !detach, !detach && a.interactive()
			if detach {
				started, err := a.client.Start(cmd.Context(), request)
				if err != nil {
					return err
				}
				return a.show(started, func() { a.say("%s", started.ID) })
			}
			ended, err := a.attend(cmd.Context(), request)
			if err != nil {
				return err
			}
			return exitFor(ended)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.SessionID, "session", "", "continue the conversation with this `ID`")
	flags.StringVarP(&request.Workdir, "workdir", "C", "", "work in `DIR` rather than the current folder")
	flags.IntVar(&request.MaxSteps, "max-steps", 0, "stop after `N` model calls (default agent.max_turns)")
	flags.BoolVar(&request.Learn, "learn", false, "review the work afterwards, and keep what it taught")
	flags.StringVar(&request.Check, "check", "", "go on until the command `CMD` exits 0; it runs after each answer")
	flags.BoolVar(&detach, "detach", false, "print the task's id once it is accepted, and do not wait")
	flags.StringArrayVar(&images, "image", nil, "show the model the picture in `FILE` (repeatable)")
	flags.BoolVarP(&request.Yes, "yes", "y", false, "approve dangerous commands, except those that are never allowed")
	flags.DurationVar(&request.WaitApproval, "wait-approval", 0, "let a dangerous command, or a question, wait this `DURATION` for an answer, such as 30m")
	return command
}

func (a *app) readPrompt(args []string) (string, error) {
	if len(args) > 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	data, err := io.ReadAll(io.LimitReader(a.stdin, api.MaxPromptBytes+1))
	if len(data) > api.MaxPromptBytes {
		return string(data), err // Too long as it is, and decoding must not hide that it was cut.
	}
	return strings.TrimRight(text.Decode(data), "\n"), err
}

func readImages(paths []string) ([][]byte, error) {
	var images [][]byte
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, usageError("--image: %v", err)
		}
		data, err := io.ReadAll(io.LimitReader(file, api.MaxImageBytes+1))
		_ = file.Close()
		if err != nil {
			return nil, usageError("--image: %v", err)
		}
		images = append(images, data)
	}
	return images, nil
}
