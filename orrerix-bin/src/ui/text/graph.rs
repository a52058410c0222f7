//! A workflow as a graph that runs down the screen, one step to a row.
//!
//! ```text
//! ✓    inspect
//! ├─╮
//! │ ✓  correctness
//! │ │
//! ● │  security
//! ├─╯
//! ○    report
//! ```
//!
//! A step has a lane from its own row to that of the last step that needs it.

/// Steps past this many lanes share the last one, and have no lines.
const LANES: usize = 8;

/// A step's part of the picture. All parts of one graph have the same width.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Node {
    /// The row above it, which joins it to the steps that it needs. The first step has none.
    pub(crate) link: Option<String>,
    /// Its own row, to the left and the right of its mark.
    pub(crate) left: String,
    pub(crate) right: String,
}

/// `needs` has, for each step, the places of the earlier steps that it waits for.
pub(crate) fn draw(needs: &[Vec<usize>]) -> Vec<Node> {
    let mut last_needed: Vec<_> = (0..needs.len()).collect();
    for (step, needs) in needs.iter().enumerate() {
        needs.iter().filter(|need| **need < step).for_each(|need| last_needed[*need] = step);
    }
    let mut lanes = [None::<usize>; LANES];
    let mut rows = Vec::new();
    for (step, needs) in needs.iter().enumerate() {
        let above = lanes;
        let joined = above.map(|owner| owner.is_some_and(|owner| needs.contains(&owner)));
        lanes.iter_mut().for_each(|lane| *lane = lane.filter(|owner| last_needed[*owner] > step));
        let free = |lane: &usize| lanes[*lane].is_none();
        let own = (0..LANES).filter(free).min_by_key(|lane| !joined[*lane]).unwrap_or(LANES);
        rows.push((above.map(|it| it.is_some()), joined, lanes.map(|it| it.is_some()), own));
        if let Some(lane) = lanes.get_mut(own).filter(|_| last_needed[step] > step) {
            *lane = Some(step);
        }
    }
    let width = rows.iter().map(|(.., own)| own + 1).max().unwrap_or(0);
    let node = |(step, (above, joined, below, own)): (usize, (Lanes, Lanes, Lanes, usize))| {
        let bar = |lane| if has(&below, lane) { "│ " } else { "  " };
        Node {
            link: (step > 0).then(|| link(&above, &joined, &below, own, width)),
            left: (0..own).map(bar).collect(),
            right: [" "].into_iter().chain((own + 1..width).map(bar)).collect(),
        }
    };
    rows.into_iter().enumerate().map(node).collect()
}

type Lanes = [bool; LANES];

fn has(lanes: &Lanes, lane: usize) -> bool {
    lanes.get(lane) == Some(&true)
}

fn link(above: &Lanes, joined: &Lanes, below: &Lanes, own: usize, width: usize) -> String {
    let ends = || (0..LANES).filter(|lane| joined[*lane]);
    let (first, last) = (ends().fold(own, usize::min), ends().fold(own, usize::max));
    let cell = |lane: usize| {
        let down = has(below, lane) || (lane == own && ends().next().is_some());
        let (left, right) = (first < lane && lane <= last, first <= lane && lane < last);
        let glyph = match (has(above, lane), down, left, right) {
            // A lane that only passes is not joined to the line that crosses it.
            (true, true, ..) if !has(joined, lane) => '│',
            (true, true, false, false) => '│',
            (true, true, false, true) => '├',
            (true, true, true, false) => '┤',
            (true, true, true, true) => '┼',
            (true, false, false, _) => '╰',
            (true, false, true, false) => '╯',
            (true, false, true, true) => '┴',
            (false, true, false, _) => '╭',
            (false, true, true, false) => '╮',
            (false, true, true, true) => '┬',
            (false, false, true, _) => '─',
            (false, false, false, _) => ' ',
        };
        [glyph, if right { '─' } else { ' ' }]
    };
    (0..width).flat_map(cell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(needs: &[Vec<usize>]) -> Vec<String> {
        let rows = |node: Node| node.link.into_iter().chain([node.left + "●" + &node.right]);
        draw(needs).into_iter().flat_map(rows).map(|row| row.trim_end().to_owned()).collect()
    }

    #[test]
    fn a_line_that_crosses_a_lane_does_not_join_it() {
        let rows = picture(&[vec![], vec![], vec![], vec![0, 2], vec![1, 3]]);
        assert_eq!(rows, ["●", "│", "│ ●", "│ │", "│ │ ●", "├─│─╯", "● │", "├─╯", "●"]);
    }

    #[test]
    fn a_wide_fan_stays_narrow() {
        let mut needs = vec![vec![]];
        needs.extend((0..200).map(|_| vec![0]));
        needs.push((1..=200).collect());
        assert!(picture(&needs).iter().all(|row| row.chars().count() <= 2 * LANES + 1));
    }
}
