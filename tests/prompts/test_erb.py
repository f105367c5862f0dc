"""ERB in the sandbox, held against Ruby's own ERB where Ruby is installed."""

import json
import shutil
import subprocess
from datetime import date

import pytest

needs_ruby = pytest.mark.skipif(not shutil.which("ruby"), reason="needs ruby")

PARAMETERS = {"name": " Ada ", "items": ["a", "b"], "none": [], "blank": "", "zero": 0, "off": False}
PARAMETERS |= {"user": {"id": 7, "tags": ["x"]}, "text": 'He said "x"\nand left'}
HEAD = f"---\nparameters: {json.dumps(PARAMETERS)}\n---\n"

RUBY = {
    "<%= name.strip.upcase %><%= name.downcase %><%= name.length %>": "ADA ada 5",
    "<%= items.join(', ') %> <%= items.join '-' %> <%= items.join %>": "a, b a-b ab",
    "<%= 'a,b,,'.split(',') %> <%= ' a  b '.split.length %> <%= 'ab'.split('') %>": '["a", "b"] 2 ["a", "b"]',
    "<%= none.empty? %> <%= blank.nil? %> <%= !items.empty? && !off %>": "true false true",
    "<%= nil || 'x' %>[<%= blank || 'x' %>]<%= zero || 1 %><%= zero && 2 %><%= nil %>": "x[]02",
    "<% if off %>a<% elsif zero %>b<% else %>c<% end %>": "b",
    "<% unless none %>a<% else %>b<% end %><% unless off || nil %>c<% end %>": "bc",
    "<% items.each do |item| -%>\n- <%= item %>\n<% end -%>\n.": "- a\n- b\n.",
    "a\n  <%- if true then -%>\nb\n  <%- end -%>\nc <%# gone %>d": "a\nb\nc d",
    "<% items.each_with_index { |item, i| %><%= i + 1 %><%= item %><% } %>": "1a2b",
    "<% items.each.with_index(1) do |name, i| %><%= i %><%= name %><% end %><%= name %>.": "1a2b Ada .",
    "<% user.each do |key, value| %><%= key %>=<%= value %>;<% end %>": 'id=7;tags=["x"];',
    "<% sum = 0 %><% (1..4).each do |n| %><% sum += n %><% end %><%= sum %>": "10",
    "<% 2.times do %>x<% end %><% for n in 1...3 %><%= n %><% end %>": "xx12",
    "<% a = 1 %><% a = 2 if off %><% off ||= 3 %><%= a %><%= off %>": "13",
    "<%= zero > 0 ? 'some' : zero == 0 ? 'none' : 'less' %><%= '!' unless off %><%= '?' if off %>": "none!",
    '<%= "#{name.strip} has #{items.size}\\t\\"\\u00e9\\"" %> <%= \'\\n\\\'#{x}\' %>': (
        'Ada has 2\t"é" \\n\'#{x}'
    ),
    "<%= 7 / 2 %> <%= 7 / 2.0 %> <%= -7 % 3 %> <%= 2 ** 10 %> <%= 2.5.round %> <%= 1.256.round(2) %>": (
        "3 3.5 2 1024 3 1.26"
    ),
    "<%= '=' * 3 %> <%= '%03d' % 7 %> <%= '12px'.to_i + 1 %> <%= 5.to_s.rjust(3, '0') %>": "=== 007 13 005",
    "<%= items[0] %><%= items[-1] %><%= items[5] %> <%= text[0..1] %><%= text[3, 4] %><%= text[-4..-1] %>": (
        "ab Hesaidleft"
    ),
    "<%= user['id'] %><%= user['no'] %><%= user.fetch('no', 8) %><%= user['no']&.upcase %>": "78",
    "<%= items.first %><%= items.last(1) %><%= none.first %><%= items.include?('a') %>": 'a["b"]true',
    "<%= text.lines.last.gsub('a', 'A').sub(' ', '_') %> <%= text.inspect %>": (
        'And_left "He said \\"x\\"\\nand left"'
    ),
    "<%= user.to_json %> <%= [3, 1, 3, nil].compact.uniq.sort.reverse %>": '{"id":7,"tags":["x"]} [3, 1]',
    "<%= (off and zero || 1) %> <%= -1.abs %> <%= 2**3**2 %>": "false 1 512",
    "<%= ENV['CITY'] %> <%= ENV['UNSET'] || 'none' %> <%= ENV.fetch('UNSET', 'x') %>": "Oslo none x",
    "<%= Time.now.strftime('%Y %%L') == \"#{Date.today.year} %L\" %>": "true",
}
JINJA = {
    "<%= name | trim | upper %> <%= items | join('+') %> <%= items | length %>": "ADA a+b 2",
    "<%= tone | default('calm') %> <%= tone || 'calm' %> <%= tone.nil? %> <%= tone is defined %>": (
        "calm calm true false"
    ),
    "<%= 'y' if 'a' in items else 'n' %><%= name[1:3] ~ 1 %><%= user.id is odd %>": "yAd1true",
    "<%= items | map('upper') | reverse | list %> <%= [user] | map(attribute='id') | sum %>": '["B", "A"] 7',
    "<% for n in range(3) %><% if n == 0 %>a<% elif n == 1 %>b<% endif %><% endfor %>": "ab",
    "<%= '**%s** %d' | format('a', 2) %> <%= text | indent(2) | replace('x', 'y') %>": (
        '**a** 2 He said "y"\n  and left'
    ),
    "<% # a note %>a": "a",
    "<%= fence name.strip, 'txt' %> <%= fence fence 1 %>": "```txt\nAda\n``` ````\n```\n1\n```\n````",
    "<%= fence 'a\n```', 'md' %>": "````md\na\n```\n````",
}


@pytest.fixture(autouse=True)
def environment(scratch_home, monkeypatch):
    monkeypatch.setenv("CITY", "Oslo")
    monkeypatch.delenv("UNSET", raising=False)


def test_the_forms_of_ruby_and_jinja(render):
    forms = RUBY | JINJA
    assert {template: render(HEAD + template) for template in forms} == forms


@needs_ruby
def test_ruby_itself_agrees(scratch_home):
    program = """
        parameters, templates = JSON.parse($stdin.read)
        puts templates.map { |text| ERB.new(text, trim_mode: "-").result_with_hash(parameters) }.to_json
    """
    command = ["ruby", "-EUTF-8", "-rerb", "-rjson", "-rdate", "-e", program]
    output = subprocess.check_output(command, input=json.dumps([PARAMETERS, list(RUBY)]).encode())
    assert dict(zip(RUBY, json.loads(output), strict=True)) == RUBY


def test_the_date(render):
    before = date.today()
    assert render("<%= Time.now.strftime('%Y-%m-%d') %>") in (str(before), str(date.today()))


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("<%= nmae %>", "`nmae` has no value. Did you mean name?"),
        ("<%= inclde 'x' %>", "Did you mean include?"),
        ("<%= File.read('data') %>", "no `File`"),
        ("<%= `touch ran` %>", "unexpected '`'"),
        ("<%= system('touch ran') %>", "no helper `system`"),
        ("<%= items.map { |i| i.upcase } %>", "unexpected '{'"),
        ("<% items.select do |i| %><% end %>", "take a block"),
        ("<% while true %><% end %>", "no `while`"),
        ("<% if off %>", "`end` is missing"),
        ("<% else %>", "no `if` is open"),
        ("<%= 1 / 0 %>", "by zero"),
        ("<%= ENV %>", "cannot be written out"),
        ("<%= name.__class__ %>", "no method `__class__`"),
        ("<%= name | attr('__class__') %>", "No filter named 'attr'"),
        ("<%= '{0.__class__}'.format(name) %>", "no method `format`"),
        ("<%= [name] | map(attribute='upper') | first | length %>", "has no len"),
    ],
)
def test_other_code_is_an_error_that_gives_the_line_and_the_flag(chat, render, template, reason):
    error = render(f"{HEAD}text\n{template}")
    assert "main.md, line 5: cannot evaluate" in error
    assert reason in error
    assert "--allow-ruby-eval" in error
    assert not chat.requests


@needs_ruby
class TestRealRuby:
    @pytest.fixture(autouse=True)
    def allowed(self, environment, chat):
        chat.start(allow_ruby_eval=True)

    def test_gets_parameters_helpers_values_and_directives(self, render, prompt):
        prompt("part", "$(echo once >> count; echo é)")
        text = (
            "<%= include 'part.md' %> <%= items.map { |i| i.upcase }.join %> "
            "<%= insert('part.md').length %>\n"
            "<% puts 'noise' # and a comment -%>\n"
            "/insert <%= 'trap'.reverse %>.md\n"
            "<%= '$(echo \"#{1}'\\\"\")' %> `<%= 1 %>` #{2} <%= File.readlines('count').size %>"
        )
        assert render(HEAD + text) == "é AB 29\n$(echo once >> count; echo é)\n#{1}'\" `<%= 1 %>` #{2} 1"

    def test_errors_give_the_line(self, render):
        assert "line 6: Ruby failed: no luck" in render(HEAD + "<%= rand %>\n<% a = 1\nraise 'no luck' %>")
        assert "line 2: Cannot read" in render("<%= rand %>\n<%= insert 'missing' %>")

    def test_a_file_from_elsewhere_asks_first(self, chat, write, tmp_path):
        write("notes.md", "<%= File.write('ran', '') %>")
        chat.answer("n")
        assert "File.write('ran', '')" in chat.type("/include notes.md")
        assert not list(tmp_path.rglob("ran"))

    def test_typed_ruby_runs_but_finds_no_secret(self, chat, sent, monkeypatch):
        monkeypatch.setenv("MY_TOKEN", "hunter2")
        chat.type("<%= [1, 2].inject(:+) %> <%= ENV['MY_TOKEN'] %>", "why <%= render 'form' %>?")
        assert sent() == ["3 $MY_TOKEN", "why <%= render 'form' %>?"]
