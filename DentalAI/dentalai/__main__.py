from dentalai.commands import run

if __name__ == "__main__":
    run()
