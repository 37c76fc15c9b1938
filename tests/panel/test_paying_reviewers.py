def test_a_reviewer_who_leaves_is_owed_the_part_of_their_share_that_they_read(panel, run):
    panel = panel(reviews_per_item=1, participants=2, recruitment={"reward": "30.00"})
    keen, slow = panel.join("keen", "slow")
    slow.work(1)
    keen.work().finish()
    with panel.store.write() as connection:
        connection.exec_driver_sql("UPDATE presentations SET shown_at = shown_at - 86400")
    assert "You owe 40.00 USD to 2 people" in run("pay", panel.folder, "--yes").stdout
    run("pay", panel.folder, "--yes", "--mark-paid", "all")
    slow.open().work().finish()
    assert "You owe 20.00 USD to 1 person" in run("pay", panel.folder, "--yes").stdout
