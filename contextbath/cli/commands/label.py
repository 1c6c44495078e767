"""`contextbath label`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.flags import add_columns, add_size_limit, columns_of
from contextbath.cli.outputs import refuse_overwrite, say_written
from contextbath.errors import InputError
from contextbath.readers import find_files
from contextbath.treatment import tokens

SUMMARY = "Have your own model write probes and corrections for transcripts, to a case file."
_SOME_FAILED = 1


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs; - for stdin")
    command.add_argument("--model", required=True, help="openai:NAME, anthropic:NAME or MODULE:FUNCTION")
    command.add_argument("--out", required=True, metavar="FILE", help="the case file; one that exists is added to")
    where = "where to cut a transcript without labels (default: 0.6). Repeatable"
    command.add_argument("--cut", type=float, action="append", metavar="SHARE", help=where)
    command.add_argument("--dry-run", action="store_true", help="count the tokens, and send nothing")
    command.add_argument("--tokenizer", help="a tiktoken encoding or model, or estimate (default: o200k_base)")
    command.add_argument("--no-cache", action="store_true", help="neither read nor write cached replies")
    command.add_argument("--quiet", action="store_true", help="no progress bar")
    add_size_limit(command)
    add_columns(command)


def run(arguments: Namespace) -> int:
    from contextbath.workbench.corpora.corpus import named_cases
    from contextbath.workbench.corpora.replay import CUTS
    from contextbath.workbench.llm.case_file import CaseFile, cases_to_label, has_probes, with_labels
    from contextbath.workbench.llm.labelling import Labelled, labelling_prompt
    from contextbath.workbench.llm.model import Model

    if not all(0 < cut <= 1 for cut in arguments.cut or ()):
        raise InputError(f"--cut: expected shares above 0 and at most 1, such as 0.6; got {arguments.cut}")
    refuse_overwrite(arguments.out, arguments.paths)
    file = CaseFile(arguments.out)
    if len(file) and not file.is_from_label:  # an earlier output may lie in a folder that is read
        refuse_overwrite(arguments.out, map(str, find_files(arguments.paths, max_megabytes=arguments.max_megabytes)))
    tokenizer = arguments.tokenizer or tokens.default_tokenizer()
    model = Model(arguments.model, tokenizer, not arguments.no_cache, not arguments.quiet)

    transcripts = (case for _, case in named_cases(arguments.paths, arguments.max_megabytes, columns_of(arguments)))
    cases = file.lacking(cases_to_label(transcripts, tokens.counter(tokenizer), sorted(arguments.cut or CUTS)))
    carried, bare = [case for case in cases if has_probes(case)], [case for case in cases if not has_probes(case)]
    prompts, purpose = [labelling_prompt(case.request) for case in bare], "write labels"
    if arguments.dry_run:
        print(model.cost(prompts, purpose))
        return 0

    results = zip(bare, model.ask(prompts, purpose), strict=True)
    done = [(case, labels) for case, labels in results if isinstance(labels, Labelled)]
    if carried or done:
        file = CaseFile(arguments.out)  # it may have been edited while the model worked
        file.add([*carried, *(with_labels(case, labels, model.name) for case, labels in done)])
        say_written(arguments.out)
    print(
        f"Labelled {len(done):,} of {len(bare):,} new case(s): {sum(len(labels.probes) for _, labels in done):,} "
        f"probe(s) and {sum(len(labels.corrections) for _, labels in done):,} correction(s). "
        f"{sum(labels.dropped for _, labels in done):,} more failed the check of their quotes. "
        f"The file has {len(file):,} case(s)."
    )
    return _SOME_FAILED if len(done) < len(bare) else 0
