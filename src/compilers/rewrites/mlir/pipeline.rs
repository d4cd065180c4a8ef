//! Editing the passes on `mlir-opt`'s command line, which is the only way to veto one, or one of its patterns.

/// What becomes of one mention of a pass, given its options: the options of each mention that takes its place.
pub(super) type Edit<'a> = dyn FnMut(&str) -> Vec<String> + 'a;

/// Edits each mention of a pass in order, whether it is a flag or a part of `--pass-pipeline`.
pub(super) fn edit(arguments: &mut Vec<String>, pass: &str, edit: &mut Edit) {
    let mut is_pipeline_next = false;
    let edit_argument = |argument: String| {
        if std::mem::take(&mut is_pipeline_next) {
            return vec![edit_top(&argument, pass, edit)];
        }
        let Some(flag) = argument.strip_prefix('-') else {
            return vec![argument];
        };
        let flag = flag.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        match name {
            "pass-pipeline" | "p" if value.is_empty() => {
                is_pipeline_next = true;
                vec![argument]
            }
            "pass-pipeline" | "p" => vec![format!("--{name}={}", edit_top(value, pass, edit))],
            _ if name == pass => {
                let flag = |options: String| match options.is_empty() {
                    true => argument.clone(),
                    false => format!("--{name}={options}"),
                };
                edit(value).into_iter().map(flag).collect()
            }
            _ => vec![argument],
        }
    };
    *arguments = std::mem::take(arguments)
        .into_iter()
        .flat_map(edit_argument)
        .collect();
}

/// Only the outermost list may be empty.
fn edit_top(pipeline: &str, pass: &str, edit: &mut Edit) -> String {
    let anchor = pipeline.split('(').next().unwrap_or(pipeline);
    edit_element(pipeline, pass, edit).unwrap_or_else(|| format!("{anchor}()"))
}

/// Edits `pass`, `pass{options}` or `operation(elements)`.
fn edit_element(element: &str, pass: &str, edit: &mut Edit) -> Option<String> {
    let element = element.trim();
    let (name, rest) = element.split_at(element.find(['(', '{']).unwrap_or(element.len()));
    let inside = rest
        .get(1..rest.len().saturating_sub(1))
        .unwrap_or_default();
    if rest.starts_with('(') {
        let kept: Vec<String> = elements(inside)
            .filter_map(|it| edit_element(it, pass, edit))
            .collect();
        (!kept.is_empty()).then(|| format!("{name}({})", kept.join(",")))
    } else if name.trim() == pass {
        let mention = |options: String| match options.is_empty() {
            true => name.to_owned(),
            false => format!("{name}{{{options}}}"),
        };
        let mentions = Vec::from_iter(edit(inside).into_iter().map(mention));
        (!mentions.is_empty()).then(|| mentions.join(","))
    } else {
        Some(element.to_owned())
    }
}

fn elements(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    })
}

#[cfg(test)]
mod tests {
    fn edited(arguments: &[&str], options: Option<&str>) -> Vec<String> {
        let mut arguments: Vec<String> = arguments.iter().map(|&it| it.to_owned()).collect();
        let mut edit =
            |old: &str| Vec::from_iter(options.map(|new| format!("{old} {new}").trim().to_owned()));
        super::edit(&mut arguments, "cse", &mut edit);
        arguments
    }

    #[test]
    fn a_pass_is_found_as_a_flag_and_in_a_pipeline() {
        let flags = ["-cse", "cse", "--cse=a=1", "--cse-more"];
        assert_eq!(edited(&flags, None), ["cse", "--cse-more"]);
        assert_eq!(
            edited(&flags, Some("b=2")),
            ["--cse=b=2", "cse", "--cse=a=1 b=2", "--cse-more"]
        );
        let nested = ["-pass-pipeline=m(f(cse), x{l=1,2}, f(y,cse{a=1}))"];
        assert_eq!(edited(&nested, None), ["--pass-pipeline=m(x{l=1,2},f(y))"]);
        assert_eq!(
            edited(&nested, Some("b=2")),
            ["--pass-pipeline=m(f(cse{b=2}),x{l=1,2},f(y,cse{a=1 b=2}))"]
        );
        assert_eq!(edited(&["-p", "m(f(cse))"], None), ["-p", "m()"]);
    }
}
