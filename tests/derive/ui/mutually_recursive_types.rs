#[derive(tupleview::Tuple)]
struct Team {
    members: Vec<Member>,
}

#[derive(tupleview::Tuple)]
struct Member {
    teams: Vec<Team>,
}

fn main() {}
