# Runs one command for Herma, and outlives Herma if it must.
# $1 is the spool folder, $2 the shell, and the rest the sandbox, if any. Descriptor 3 is the spool's
# lock: this script keeps it to itself, so that a background child does not look like a running command.
# Descriptor 4 is a pipe to the output file.
herma_spool=$1 herma_shell=$2
shift 2

# Without this record of the start, the command must not start.
echo $$ >"$herma_spool/pid" || exit

# A sandbox hides the spool, so the command gets its files as descriptors.
# The script is not an argument, so that it has no length limit and `pkill -f` cannot match it here.
# The last folder goes to descriptor 7, which bash can move out of the way of the script's own.
# The inner script is one line, so that errors give the command's own line numbers.
"$@" "$herma_shell" -c 'if [ -n "$BASH_VERSION" ]; then IFS= read -r -d "" herma_script; exec 117>&7 7>&-; trap "pwd >&117" EXIT; '\
'else herma_script=$(command -p cat) || exit; trap "pwd >&7" EXIT; fi; '\
'exec </dev/null; eval "$herma_script"' \
	"${herma_shell##*/}" <"$herma_spool/script" >&4 2>&1 3>&- 4>&- 7>"$herma_spool/cwd"

# The file exists already and is overwritten in place, which works on a full disk.
printf %s $? 1<>"$herma_spool/exit"
