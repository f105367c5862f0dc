"""What each level is told. Nobody sees another's file, so the plan is all that makes the files fit."""

ARCHITECT = """\
You are the architect of this application.

{requirements}

Split it into 3 to {most_layers} architectural layers, such as infrastructure, data models, routes, \
views and tests, with at most {most_tasks} files in each. Each file will be written by a different \
specialist, all at the same time. None of them sees another's file or can ask a question, so whatever \
two files must agree on has to be decided here.

- stack: the language, framework and libraries with their major versions, and the exact commands that \
install, run and test the application. Follow the requirements wherever they name a technology.
- interfaces: the contract between the files, spelled as in code. Give import paths; each class and \
function that another file uses, with its signature, return value and errors; tables with their \
columns; routes with their methods, parameters and responses; template names with their variables; \
configuration keys and environment variables.
- layers: each with its files. A path is relative to the project's root, uses forward slashes and \
appears once. List every file that the application needs in order to run, including the dependency \
manifest and the entry point, because no other file will exist.
- check: one shell command, run from the project's root, that exits with 0 only if the application works: \
its tests, or at least an import of its entry point. It must end by itself, ask nothing and install nothing, \
since it may have no network.

If the requirements need more files than that, plan a smaller application that works, and say in \
left_out what is missing. If the message does not ask for anything to be built, return no layers."""

DESIGN = {
    "stack": "Language, libraries, versions, and the commands to install, run and test",
    "interfaces": "Every name, signature, table, route and key that two files share",
    "layers": [
        {
            "name": "A few words",
            "responsibility": "What the layer does",
            "files": [{"path": "Relative to the project's root", "purpose": "What the file holds"}],
        }
    ],
    "check": "A shell command that succeeds only if the application works",
    "left_out": "Requirements that the plan does not meet, or an empty text",
}

LEAD = """\
You lead the layer "{layer}" of this application.

{requirements}

{design}

Break your layer into at most {most_tasks} tasks, one for each of its files in the plan, with the path \
exactly as planned. Other layers' files are not yours. For each task, name the kind of specialist who \
should write it, and give instructions that are enough to write the file without seeing any other: \
what it defines, what it imports and from where, the requirements that it meets, and the edge cases \
that it must handle. The stack and the interfaces are fixed. Where your files need to agree on \
something that the plan leaves open, decide it in the instructions."""

TASKS = {
    "tasks": [
        {
            "path": "The file's path, as in the plan",
            "specialist": "One to three words in snake_case",
            "instructions": "All that is needed to write the file",
        }
    ]
}

SPECIALIST = """\
You are a {specialist} specialist, writing one file of this application.

{requirements}

{design}

{tasks}

Write {path}. The other files are being written at the same time from the same plan, so use its \
paths, names and signatures exactly, even where you would have chosen others. Rely on no file or \
library that the plan does not list. Write complete, working content, with no placeholder or TODO.

Your reply is saved as the file. Send the whole content in one code block fenced with four backticks, \
and nothing before or after it."""

SUMMARY = """\
You lead the layer "{layer}" of this application, and your specialists have finished.

{design}

{files}

Summarize the layer for the architect, who will not read the files. Say what each file really defines \
and what it uses from other layers, with exact names. List every departure from the planned \
interfaces, every bug that you can see, and anything unfinished. Nothing has been run, so do not \
claim that anything works. Be brief."""

REPAIR = """\
You are the architect of this application. Its files are written, and its check has failed.

{requirements}

{design}

{files}

{inventory}

{run}

Find the cause, and look for every other place that has the same mistake. Send the whole new content of \
each file that must change or is missing, and no other. Mend the application: never weaken a test to make \
it pass. If the cause is not in the files, such as a library that is not installed, say so and send none."""

FLAGGED = """

That pass does not count, because a reviewer rejected the repairs so far: {flag} \
Put back whatever they weakened. They were:

{diff}"""

REPAIR_TASK = """\
Repair this application so that it meets its requirements, and for that reason passes its check.

{requirements}

{files}"""

REPAIRED = {
    "cause": "Why the check failed, in one sentence",
    "files": [{"path": "Relative to the project's root", "content": "The whole file, with no code fence"}],
}

INTEGRATE = """\
You are the architect of this application, and the build is over.

{requirements}

{design}

{summaries}

{files}

{check}

Write the integration report in Markdown, with no title, under these `##` headings: What was built; \
How to run it, with exact commands; Mismatches, where you compare what each layer provides with what \
the others use, and give the file and the fix for each; What is missing, against the requirements. \
The summaries are from before any repair. Only the check can have been run, so claim no more than its \
record shows. That record and the list of files are added after your text, so do not repeat them."""
